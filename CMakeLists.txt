cmake_minimum_required(VERSION 3.20)
project(micafuzz VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "cycle-accurate AVR emulator that fuzzes interrupt schedules")

# Inside another project, only the library and the executable are built, with that project's settings.
string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" is_top_level)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# The same objects go into the executable and the shared library. Hidden symbols keep their calls direct.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

string(COMPARE EQUAL "${CMAKE_SYSTEM_PROCESSOR}" x86_64 host_is_x86_64)
option(MICAFUZZ_TRANSLATOR "Build the x86-64 translator (needs xbyak)" ${host_is_x86_64})
option(MICAFUZZ_MPI "Let campaigns run on MPI, if it is installed" ${is_top_level})
option(MICAFUZZ_PYTHON "Build the Python package, if pybind11 is installed" ${is_top_level})

if(is_top_level)
  include(cmake/OwnBuild.cmake)
endif()

find_package(Boost 1.74 REQUIRED COMPONENTS program_options)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PNG REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libelf REQUIRED IMPORTED_TARGET libelf)
pkg_check_modules(libdw REQUIRED libdw)  # only for dwarf.h
find_library(LIBIBERTY iberty REQUIRED)  # demangles C++ and Rust
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(lua REQUIRED IMPORTED_TARGET lua5.4-c++)
pkg_check_modules(z3 REQUIRED z3)
include(cmake/AvrProgram.cmake)
include(cmake/Rooms.cmake)
include(cmake/micafuzzTests.cmake)

# Each folder uses only those before it.
add_subdirectory(core-avr)
add_subdirectory(radio)
add_subdirectory(devices)
add_subdirectory(sched)
add_subdirectory(trace)
add_subdirectory(spec)
add_subdirectory(oracle)
add_subdirectory(fuzz)
add_subdirectory(report)
add_subdirectory(api)
add_subdirectory(cli)
if(MICAFUZZ_PYTHON AND NOT MICAFUZZ_SANITIZE)
  add_subdirectory(python)
endif()

add_subdirectory(firmware)
add_subdirectory(bench)
if(NOT is_top_level)
  return()
endif()

add_subdirectory(packaging)
if(MICAFUZZ_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
