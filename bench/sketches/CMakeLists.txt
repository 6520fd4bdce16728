# Builds each sketch for the Uno, with the Arduino core that tests/sketches compiles and with the same flags.
find_path(ARDUINO_AVR cores/arduino/Arduino.h PATHS /usr/share/arduino/hardware/arduino/avr)
if(NOT ARDUINO_AVR OR NOT MICAFUZZ_TESTS)
  add_custom_target(bench-sketches)
  return()
endif()

set(core ${PROJECT_BINARY_DIR}/tests/sketches/uno.a)
set(flags -mmcu=atmega328p -Os -gdwarf-2 -flto -ffunction-sections -fdata-sections -DF_CPU=16000000L -DARDUINO=10807
          -DARDUINO_ARCH_AVR -I${ARDUINO_AVR}/cores/arduino -I${ARDUINO_AVR}/variants/standard)

file(GLOB sketches CONFIGURE_DEPENDS *.ino)
set(files "")
foreach(source IN LISTS sketches)
  get_filename_component(name ${source} NAME_WE)
  add_custom_command(
    OUTPUT ${name}.elf
    COMMAND ${AVR_GCC} -Wall -Wextra -Wconversion $<$<BOOL:${MICAFUZZ_WERROR}>:-Werror> ${flags} -std=gnu++11
            -fno-exceptions -fno-threadsafe-statics -c -x c++ ${source} -o ${name}.o
    COMMAND ${AVR_GCC} -w ${flags} -Wl,--gc-sections ${name}.o ${core} -lm -o ${name}.elf
    DEPENDS ${source} ${core}
    COMMAND_EXPAND_LISTS VERBATIM)
  list(APPEND files ${name}.elf)
endforeach()
add_custom_target(bench-sketches DEPENDS ${files})
add_dependencies(bench-sketches sketches-uno)
