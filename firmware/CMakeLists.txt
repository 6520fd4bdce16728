file(GLOB headers CONFIGURE_DEPENDS runtime/*.h)
add_custom_target(firmware)

# add_firmware(NAME SOURCE DRIVERS name... [OPTIONS flag...]): an application, the scheduler and the drivers it uses.
function(add_firmware name source)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "DRIVERS;OPTIONS")
  list(TRANSFORM arg_DRIVERS REPLACE ".+" "runtime/\\0.c")
  add_avr_program(${name} SOURCES ${source} runtime/scheduler.c ${arg_DRIVERS} DEPENDS ${headers} OPTIONS ${arg_OPTIONS})
  add_dependencies(firmware avr-${name})
endfunction()

add_firmware(blink blink.c DRIVERS timer)
add_firmware(radio-sender radio_sender.c DRIVERS timer adc radio cc1000 message)
add_firmware(radio-receiver radio_receiver.c DRIVERS adc radio cc1000 serial message)
add_firmware(relay relay.c DRIVERS timer adc radio cc1000 serial message)
add_firmware(oscilloscope oscilloscope.c DRIVERS timer adc serial message)
add_firmware(oscilloscope-fixed oscilloscope.c DRIVERS timer adc serial message OPTIONS -DFIXED)

add_avr_program(bootloader SOURCES bootloader.c OPTIONS -Wl,--section-start=.text=0x1e000)
add_dependencies(firmware avr-bootloader)

include(specified/examples.cmake)
add_subdirectory(races)
add_subdirectory(idioms)
add_subdirectory(experiment)
