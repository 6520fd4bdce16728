file(GLOB_RECURSE chips CONFIGURE_DEPENDS chips/*.chip)
add_custom_command(
  OUTPUT chip_texts.cpp
  COMMAND ${CMAKE_COMMAND} "-DFILES=${chips}" -DOUTPUT=chip_texts.cpp -P ${PROJECT_SOURCE_DIR}/cmake/EmbedChips.cmake
  DEPENDS ${chips} ${PROJECT_SOURCE_DIR}/cmake/EmbedChips.cmake
  VERBATIM)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/chip_texts.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

file(GLOB sources CONFIGURE_DEPENDS *.cpp chips/*.cpp image/*.cpp image/dwarf/*.cpp waits/*.cpp)
micafuzz_room(core-avr ${sources} ${CMAKE_CURRENT_BINARY_DIR}/chip_texts.cpp)
target_link_libraries(micafuzz-core-avr PUBLIC fmt::fmt Boost::headers PRIVATE PkgConfig::libelf ${LIBIBERTY})

if(MICAFUZZ_TRANSLATOR)
  find_package(xbyak REQUIRED)
  file(GLOB translator CONFIGURE_DEPENDS translator/*.cpp)
  target_sources(micafuzz-core-avr PRIVATE ${translator})
  target_compile_definitions(micafuzz-core-avr PUBLIC MICAFUZZ_TRANSLATOR)
  target_link_libraries(micafuzz-core-avr PRIVATE xbyak::xbyak)
endif()
