# A shared library, so that its users need neither our dependencies' headers nor their link flags.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(micafuzz-api SHARED ${sources})
add_library(micafuzz::micafuzz ALIAS micafuzz-api)
micafuzz_header_view(own_headers api)
target_include_directories(micafuzz-api PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> PRIVATE ${own_headers})
target_compile_features(micafuzz-api PUBLIC cxx_std_17)
target_compile_definitions(micafuzz-api PRIVATE MICAFUZZ_VERSION="${PROJECT_VERSION}")
target_link_libraries(micafuzz-api PRIVATE micafuzz-report)

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(micafuzz-api PRIVATE LINKER:--version-script=${exports})
# SOVERSION rises whenever a struct of the header gets a field.
set_target_properties(micafuzz-api PROPERTIES
  OUTPUT_NAME micafuzz EXPORT_NAME micafuzz VERSION ${PROJECT_VERSION} SOVERSION 5
  DEFINE_SYMBOL MICAFUZZ_BUILDING_LIBRARY LINK_DEPENDS ${exports})
micafuzz_seldom_run(micafuzz-api)
