file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
micafuzz_room(report ${sources})
target_link_libraries(micafuzz-report PUBLIC micafuzz-fuzz)
micafuzz_seldom_run(micafuzz-report)
