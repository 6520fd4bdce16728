# `micafuzz bench` without arguments runs these, so they travel inside the executable.
set(samples firmware/blink firmware/radio-sender firmware/oscilloscope-fixed bench/crc bench/sort bench/float bench/ticks)
list(TRANSFORM samples PREPEND ${PROJECT_BINARY_DIR}/ OUTPUT_VARIABLE sample_files)
list(TRANSFORM sample_files APPEND .elf)
list(TRANSFORM samples REPLACE ".*/" ${avr_target_prefix} OUTPUT_VARIABLE sample_targets)
add_custom_command(
  OUTPUT samples.cpp
  COMMAND ${CMAKE_COMMAND} -DOBJCOPY=${AVR_OBJCOPY} "-DFILES=${sample_files}" -DOUTPUT=samples.cpp
          -P ${PROJECT_SOURCE_DIR}/cmake/EmbedSamples.cmake
  DEPENDS ${sample_files} ${sample_targets} ${PROJECT_SOURCE_DIR}/cmake/EmbedSamples.cmake
  VERBATIM)

# The protocols do no I/O, so tests and fuzzers can feed them bytes.
file(GLOB_RECURSE protocols CONFIGURE_DEPENDS protocols/*.cpp)
add_library(micafuzz-protocols STATIC ${protocols})
micafuzz_header_view(own_headers cli)
target_include_directories(micafuzz-protocols PUBLIC ${own_headers})
target_link_libraries(micafuzz-protocols PUBLIC micafuzz-oracle)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM sources ${protocols} ${CMAKE_CURRENT_SOURCE_DIR}/mpi/module.cpp)
add_executable(micafuzz ${sources} ${CMAKE_CURRENT_BINARY_DIR}/samples.cpp)
target_link_libraries(micafuzz PRIVATE micafuzz-report micafuzz-protocols Boost::program_options ${CMAKE_DL_LIBS})
target_compile_definitions(micafuzz PRIVATE MICAFUZZ_VERSION="${PROJECT_VERSION}")
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/samples.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_target_properties(micafuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} EXPORT_NAME cli)
add_executable(micafuzz::cli ALIAS micafuzz)

if(MICAFUZZ_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS CXX)
endif()
if(MICAFUZZ_MPI AND MPI_FOUND)
  add_library(micafuzz-mpi MODULE mpi/module.cpp)
  micafuzz_header_view(cluster fuzz/campaign/cluster.h)
  target_include_directories(micafuzz-mpi PRIVATE ${cluster})
  target_link_libraries(micafuzz-mpi PRIVATE MPI::MPI_CXX)
  set_target_properties(micafuzz-mpi PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                                                CXX_VISIBILITY_PRESET default)
  add_dependencies(micafuzz micafuzz-mpi)
endif()
micafuzz_seldom_run(micafuzz micafuzz-protocols)
