# A program that nearly fills the ATmega2560's flash.
set(stages ${CMAKE_CURRENT_BINARY_DIR}/stages.c)
add_custom_command(
  OUTPUT ${stages}
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${stages} -P ${CMAKE_CURRENT_SOURCE_DIR}/generate_stages.cmake
  DEPENDS generate_stages.cmake
  VERBATIM)
micafuzz_avr_program(large_image MCU atmega2560 SOURCES main.c ${stages} DEPENDS stages.h
                     OPTIONS -I${CMAKE_CURRENT_SOURCE_DIR})
