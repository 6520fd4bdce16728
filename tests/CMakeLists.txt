find_package(Catch2 REQUIRED)

micafuzz_header_view(own_headers tests)
include_directories(${own_headers})

set(skip_status 77)
add_library(micafuzz-test-support STATIC support/support.cpp support/main.cpp)
target_link_libraries(micafuzz-test-support PUBLIC Catch2::Catch2 micafuzz-core-avr)
target_compile_options(micafuzz-test-support PRIVATE -O0)
target_compile_definitions(micafuzz-test-support PRIVATE
  BUILD_FOLDER="${PROJECT_BINARY_DIR}" SOURCE_FOLDER="${PROJECT_SOURCE_DIR}" AVR_GCC="${AVR_GCC}"
  SKIP_STATUS=${skip_status})
if(Catch2_VERSION VERSION_LESS 3)
  set(fail_if_empty --warn NoTests)  # version 3 does so by itself
else()
  target_include_directories(micafuzz-test-support PUBLIC support/catch3)
endif()

# Catch2's macros are slow to optimise, and with the sanitizers far slower.
if(MICAFUZZ_SANITIZE)
  set(optimisation -O0)
  set(timeout 1800)
else()
  set(optimisation -O1)
  set(timeout 300)
endif()

# add_room_tests(ROOM LIBRARY): one executable, and one CTest test for each source file.
function(add_room_tests room library)
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  add_executable(test-${room} ${sources})
  target_link_libraries(test-${room} PRIVATE micafuzz-test-support ${library})
  target_compile_options(test-${room} PRIVATE ${optimisation})
  foreach(source IN LISTS sources)
    if(source MATCHES "(.*)_test.cpp$")
      add_test(NAME ${room}/${CMAKE_MATCH_1} COMMAND test-${room} --filenames-as-tags "[#${CMAKE_MATCH_1}_test]~[.]" ${fail_if_empty})
      set_tests_properties(${room}/${CMAKE_MATCH_1} PROPERTIES TIMEOUT ${timeout} SKIP_RETURN_CODE ${skip_status})
    endif()
  endforeach()
endfunction()

foreach(room core-avr radio devices sched oracle fuzz api sketches cli page python install fuzzers)
  add_subdirectory(${room})
endforeach()
if(MICAFUZZ_SANITIZE)
  target_compile_definitions(test-cli PRIVATE MICAFUZZ_SANITIZED)
endif()
