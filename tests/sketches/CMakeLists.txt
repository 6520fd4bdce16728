# Builds each sketch for each board as the Arduino IDE does, into SKETCH-BOARD.elf and SKETCH-BOARD.hex.
# Those named *_parts use Wire and SPI, and are built for the Uno alone.
find_path(ARDUINO_AVR cores/arduino/Arduino.h PATHS /usr/share/arduino/hardware/arduino/avr)
find_program(AVR_GCC_AR avr-gcc-ar)
add_custom_target(sketches)
if(NOT ARDUINO_AVR)
  return()
endif()

file(GLOB sketches CONFIGURE_DEPENDS *.cpp)
file(GLOB core ${ARDUINO_AVR}/cores/arduino/*.[cS] ${ARDUINO_AVR}/cores/arduino/*.cpp)
set(libraries ${ARDUINO_AVR}/libraries)

function(add_sketches board chip variant)
  set(flags -mmcu=${chip} -Os -gdwarf-2 -flto -ffunction-sections -fdata-sections -DF_CPU=16000000L -DARDUINO=10807
            -DARDUINO_ARCH_AVR -DDECIMAL_DIG=__DECIMAL_DIG__ ${ARGN})
  foreach(folder cores/arduino variants/${variant} libraries/EEPROM/src libraries/SoftwareSerial/src libraries/SPI/src
                 libraries/Wire/src)
    list(APPEND flags -I${ARDUINO_AVR}/${folder})
  endforeach()
  set(cxx_flags -std=gnu++11 -fno-exceptions -fno-threadsafe-statics)

  set(used SoftwareSerial/src/SoftwareSerial.cpp)
  if(board STREQUAL uno)
    list(APPEND used SPI/src/SPI.cpp Wire/src/Wire.cpp Wire/src/utility/twi.c)
  else()
    list(FILTER sketches EXCLUDE REGEX "_parts.cpp$")
  endif()
  list(TRANSFORM used PREPEND ${libraries}/)

  set(objects "")
  foreach(source IN LISTS core used)
    get_filename_component(name ${source} NAME)
    set(object ${board}-${name}.o)
    set(language ${cxx_flags} -fpermissive)
    if(NOT name MATCHES "cpp$")
      set(language -std=gnu11)
    endif()
    add_custom_command(OUTPUT ${object} COMMAND ${AVR_GCC} -c -w ${flags} ${language} ${source} -o ${object} VERBATIM)
    list(APPEND objects ${object})
  endforeach()
  add_custom_command(OUTPUT ${board}.a COMMAND ${AVR_GCC_AR} rcs ${board}.a ${objects} DEPENDS ${objects} VERBATIM)

  set(files "")
  foreach(source IN LISTS sketches)
    get_filename_component(name ${source} NAME_WE)
    add_custom_command(
      OUTPUT ${name}-${board}.elf ${name}-${board}.hex
      COMMAND ${AVR_GCC} -Wall -Wextra -Wconversion $<$<BOOL:${MICAFUZZ_WERROR}>:-Werror> ${flags} ${cxx_flags} -c ${source}
              -o ${name}-${board}.o
      COMMAND ${AVR_GCC} -w ${flags} -Wl,--gc-sections ${name}-${board}.o ${board}.a -lm -o ${name}-${board}.elf
      COMMAND ${AVR_OBJCOPY} -O ihex -R .eeprom ${name}-${board}.elf ${name}-${board}.hex
      DEPENDS ${source} ${board}.a
      COMMAND_EXPAND_LISTS VERBATIM)
    list(APPEND files ${name}-${board}.elf)
  endforeach()
  add_custom_target(sketches-${board} DEPENDS ${files})
  add_dependencies(sketches sketches-${board})
endfunction()

add_sketches(uno atmega328p standard)
add_sketches(mega atmega2560 mega)
add_sketches(leonardo atmega32u4 leonardo -DUSB_VID=0x2341 -DUSB_PID=0x8036 "-DUSB_MANUFACTURER=\"Unknown\""
             "-DUSB_PRODUCT=\"Arduino Leonardo\"")
