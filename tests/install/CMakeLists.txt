# add_room_check(ROOM ALLOWED FORBIDDEN): the room can include the one header, and not the other.
function(add_room_check room allowed forbidden)
  file(SIZE ${PROJECT_SOURCE_DIR}/${forbidden} size)  # fails if it has been renamed
  set(folders $<TARGET_PROPERTY:micafuzz-${room},INCLUDE_DIRECTORIES>)
  add_test(NAME rooms/${room} COMMAND_EXPAND_LISTS COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/rooms.sh ${CMAKE_CXX_COMPILER}
           ${allowed} ${forbidden} "-I$<JOIN:${folders},;-I>")
endfunction()

add_room_check(core-avr core-avr/types.h radio/tinyos/frames.h)
add_room_check(radio core-avr/types.h core-avr/cpu.h)
add_room_check(devices radio/tinyos/frames.h sched/files/units.h)
add_room_check(sched devices/signal.h trace/event.h)
add_room_check(trace sched/files/units.h spec/load.h)
add_room_check(spec trace/event.h oracle/failure.h)
add_room_check(oracle spec/load.h fuzz/campaign/cluster.h)
add_room_check(fuzz trace/event.h report/junit.h)
add_room_check(report fuzz/campaign/cluster.h api/boundary.h)
add_room_check(api fuzz/campaign/cluster.h cli/console.h)

# Other programs cannot link a library that has the sanitizers.
if(MICAFUZZ_SANITIZE)
  return()
endif()

set(prefix "${CMAKE_CURRENT_BINARY_DIR}/a prefix")
add_test(NAME install/clear COMMAND ${CMAKE_COMMAND} -E rm -rf "${prefix}" packages)
add_test(NAME install/prefix COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --prefix "${prefix}")
set_tests_properties(install/clear PROPERTIES FIXTURES_SETUP cleared)
set_tests_properties(install/prefix PROPERTIES FIXTURES_REQUIRED cleared FIXTURES_SETUP installed)
foreach(check main_job library ctest_functions help python)
  add_test(NAME install/${check} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${check}.sh "${prefix}")
  set_tests_properties(install/${check} PROPERTIES FIXTURES_REQUIRED installed TIMEOUT 300)
endforeach()

find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
add_test(NAME install/cpack COMMAND ${CMAKE_CPACK_COMMAND} --config ${PROJECT_BINARY_DIR}/CPackConfig.cmake -B packages)
add_test(NAME install/debian COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/debian.sh packages)
set_tests_properties(install/cpack PROPERTIES FIXTURES_REQUIRED cleared FIXTURES_SETUP packed)
set_tests_properties(install/debian PROPERTIES FIXTURES_REQUIRED packed TIMEOUT 300)
if(NOT DPKG_SHLIBDEPS)
  set_tests_properties(install/cpack install/debian PROPERTIES DISABLED ON)
endif()
