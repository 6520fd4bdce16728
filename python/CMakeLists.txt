# The package is put together in build/python, so that PYTHONPATH can name that folder.
# Debian's pybind11 is for Debian's Python, which need not be the first on PATH.
find_program(Python_EXECUTABLE python3 HINTS /usr/bin)
find_package(Python 3.9 QUIET COMPONENTS Interpreter Development.Module)
find_package(pybind11 QUIET CONFIG)
if(NOT Python_FOUND OR NOT pybind11_FOUND)
  message(WARNING "The Python package is left out: it needs python3-dev and pybind11-dev")
  return()
endif()

set(package ${CMAKE_CURRENT_BINARY_DIR}/micafuzz)
Python_add_library(micafuzz-python MODULE WITH_SOABI module.cpp)
target_link_libraries(micafuzz-python PRIVATE micafuzz::micafuzz pybind11::headers)
# It only passes calls on, and takes long to optimise.
target_compile_options(micafuzz-python PRIVATE -O0)
set_target_properties(micafuzz-python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})

file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} micafuzz/*.py micafuzz/*.pyi micafuzz/py.typed)
foreach(file IN LISTS files)
  configure_file(${file} ${file} COPYONLY)
endforeach()

# By this pytest finds the plugin.
set(metadata ${CMAKE_CURRENT_BINARY_DIR}/micafuzz-${PROJECT_VERSION}.dist-info)
file(CONFIGURE OUTPUT ${metadata}/METADATA CONTENT "Metadata-Version: 2.1\nName: micafuzz\nVersion: ${PROJECT_VERSION}\n")
file(CONFIGURE OUTPUT ${metadata}/entry_points.txt CONTENT "[pytest11]\nmicafuzz = micafuzz.pytest_plugin\n")
set_target_properties(micafuzz-python PROPERTIES METADATA_FOLDER ${metadata}
                                                 PYTHON_VERSION ${Python_VERSION_MAJOR}.${Python_VERSION_MINOR})
