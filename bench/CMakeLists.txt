set(computing crc sort float cipher printf parser tasks)
foreach(name ${computing} ticks)
  micafuzz_avr_program(${name} SOURCES workloads/${name}.c DEPENDS workloads/report.h OPTIONS -DSCALE=5)
endforeach()
if(NOT is_top_level)
  return()
endif()

micafuzz_header_view(own_headers bench)
include_directories(${own_headers})

add_library(micafuzz-bench-commands STATIC fuzz_command.cpp process.cpp)
target_include_directories(micafuzz-bench-commands PUBLIC ${own_headers})
target_link_libraries(micafuzz-bench-commands PUBLIC fmt::fmt Threads::Threads PRIVATE nlohmann_json::nlohmann_json)

add_subdirectory(experiment)
add_subdirectory(pairs)
add_subdirectory(unguard)
if(NOT MICAFUZZ_BENCHMARKS)
  return()
endif()

find_package(benchmark REQUIRED)
add_executable(micafuzz-bench applications.cpp campaigns.cpp contenders.cpp contest.cpp main.cpp memory.cpp qemu.cpp
               ratios.cpp table.cpp tinyos.cpp workloads.cpp)
target_link_libraries(micafuzz-bench PRIVATE micafuzz-bench-commands micafuzz-fuzz benchmark::benchmark)
target_compile_definitions(micafuzz-bench PRIVATE BUILD_FOLDER="${PROJECT_BINARY_DIR}" SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
add_dependencies(micafuzz-bench micafuzz firmware avr-ticks)
foreach(name ${computing})
  add_dependencies(micafuzz-bench avr-${name})
endforeach()

# The chips that QEMU has. It lacks the timer for `ticks`, and the run with no work measures its start-up.
foreach(chip atmega328p atmega1280 atmega2560)
  foreach(name ${computing} nothing)
    micafuzz_avr_program(${name}-${chip} MCU ${chip} SOURCES workloads/${name}.c DEPENDS workloads/report.h
                         OPTIONS -DSCALE=5)
    add_dependencies(micafuzz-bench avr-${name}-${chip})
  endforeach()
endforeach()

add_subdirectory(sketches)
add_dependencies(micafuzz-bench bench-sketches)
add_subdirectory(large_image EXCLUDE_FROM_ALL)  # slow to compile

pkg_check_modules(simavr IMPORTED_TARGET simavr)
if(simavr_FOUND)
  target_sources(micafuzz-bench PRIVATE simavr.cpp)
  target_link_libraries(micafuzz-bench PRIVATE PkgConfig::simavr)
  target_compile_definitions(micafuzz-bench PRIVATE HAVE_SIMAVR)

  add_executable(simavr-exit simavr_exit.cpp)
  target_link_libraries(simavr-exit PRIVATE PkgConfig::simavr fmt::fmt)
endif()
