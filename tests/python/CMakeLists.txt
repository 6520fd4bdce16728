# Python cannot load a library that has the sanitizers.
if(MICAFUZZ_SANITIZE OR NOT TARGET micafuzz-python)
  return()
endif()

find_program(Python_EXECUTABLE python3)
foreach(name simulation example)
  add_test(NAME python/${name}
           COMMAND ${Python_EXECUTABLE} -m pytest -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py)
  set_tests_properties(python/${name} PROPERTIES TIMEOUT ${timeout} ENVIRONMENT
    "PYTHONPATH=${PROJECT_BINARY_DIR}/python;PYTHONDONTWRITEBYTECODE=1;MICAFUZZ=$<TARGET_FILE:micafuzz>")
endforeach()
