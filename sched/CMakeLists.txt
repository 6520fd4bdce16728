file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
micafuzz_room(sched ${sources})
target_link_libraries(micafuzz-sched PUBLIC micafuzz-devices PRIVATE Threads::Threads PkgConfig::zstd PNG::PNG nlohmann_json::nlohmann_json)
