include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME main)

# The executable looks for its MPI module beside itself, so both have a folder of their own and bin has a link.
set(own_folder ${CMAKE_INSTALL_LIBEXECDIR}/micafuzz)
install(TARGETS micafuzz EXPORT micafuzzCli DESTINATION ${own_folder})
file(RELATIVE_PATH executable ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBEXECDIR}/micafuzz/micafuzz)
file(CREATE_LINK ${executable} ${CMAKE_CURRENT_BINARY_DIR}/link SYMBOLIC)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/link TYPE BIN RENAME micafuzz)
if(TARGET micafuzz-mpi)
  install(TARGETS micafuzz-mpi DESTINATION ${own_folder} COMPONENT mpi)
endif()

install(TARGETS micafuzz-api EXPORT micafuzzLibrary INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ../include/micafuzz TYPE INCLUDE)

# Under share, and for any architecture, so that a project with an AVR toolchain finds it too.
set(cmake_folder ${CMAKE_INSTALL_DATADIR}/cmake/micafuzz)
write_basic_package_version_file(micafuzzConfigVersion.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(EXPORT micafuzzCli NAMESPACE micafuzz:: DESTINATION ${cmake_folder})
install(EXPORT micafuzzLibrary NAMESPACE micafuzz:: DESTINATION ${cmake_folder})
install(FILES micafuzzConfig.cmake ../cmake/micafuzzTests.cmake ${CMAKE_CURRENT_BINARY_DIR}/micafuzzConfigVersion.cmake
        DESTINATION ${cmake_folder})

add_custom_command(
  OUTPUT micafuzz.1
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/manual.sh $<TARGET_FILE:micafuzz> micafuzz.1
  DEPENDS micafuzz manual.sh
  VERBATIM)
add_custom_target(micafuzz-installable ALL DEPENDS micafuzz.1 micafuzz-api)
if(TARGET micafuzz-python)
  # Debian's Python looks there under /usr. Under /usr/local it looks in the folder with its version, which gets a pointer.
  get_target_property(python_version micafuzz-python PYTHON_VERSION)
  get_target_property(metadata micafuzz-python METADATA_FOLDER)
  set(MICAFUZZ_INSTALL_PYTHONDIR lib/python3/dist-packages CACHE STRING "Where the Python package goes, under the prefix")
  file(RELATIVE_PATH to_library /${MICAFUZZ_INSTALL_PYTHONDIR}/micafuzz /${CMAKE_INSTALL_LIBDIR})
  set_target_properties(micafuzz-python PROPERTIES INSTALL_RPATH $ORIGIN/${to_library})
  install(TARGETS micafuzz-python DESTINATION ${MICAFUZZ_INSTALL_PYTHONDIR}/micafuzz COMPONENT python)
  install(DIRECTORY ../python/micafuzz ${metadata} DESTINATION ${MICAFUZZ_INSTALL_PYTHONDIR} COMPONENT python
          PATTERN __pycache__ EXCLUDE)
  file(GENERATE OUTPUT micafuzz.pth CONTENT "../../../${MICAFUZZ_INSTALL_PYTHONDIR}\n")
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/micafuzz.pth DESTINATION lib/python${python_version}/dist-packages
          COMPONENT python)
  add_dependencies(micafuzz-installable micafuzz-python)
endif()
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/micafuzz.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME micafuzz)
install(FILES ../README.md TYPE DOC)
install(DIRECTORY ../docs ../examples TYPE DOC PATTERN build EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT micafuzz CACHE STRING "The Debian package's maintainer, as Name <address>")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY >=)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_DEBIAN_MAIN_PACKAGE_NAME micafuzz)
set(CPACK_DEBIAN_MAIN_PACKAGE_DEPENDS libz3-4)  # loaded at run time, so dpkg-shlibdeps does not see it
set(CPACK_DEBIAN_MAIN_PACKAGE_SUGGESTS "micafuzz-mpi, gcc-avr, gdb-avr")
set(CPACK_DEBIAN_MAIN_DESCRIPTION [[Runs unmodified TinyOS and avr-gcc firmware, searches its interrupt schedules
for failures, and replays them down to the source line. With a C++ library and
functions for CTest.]])

# A package of its own, so that nobody else has to install MPI.
set(CPACK_DEBIAN_MPI_PACKAGE_DEPENDS "micafuzz (= ${PROJECT_VERSION})")
set(CPACK_DEBIAN_MPI_PACKAGE_RECOMMENDS mpi-default-bin)
set(CPACK_DEBIAN_MPI_DESCRIPTION "This module lets a campaign run on many machines, under mpirun.")

set(CPACK_DEBIAN_PYTHON_PACKAGE_NAME python3-micafuzz)
set(CPACK_DEBIAN_PYTHON_PACKAGE_SHLIBDEPS OFF)  # it would not find our library, which is in the other package
set(CPACK_DEBIAN_PYTHON_PACKAGE_DEPENDS "micafuzz (= ${PROJECT_VERSION}), python${python_version}")
set(CPACK_DEBIAN_PYTHON_PACKAGE_SUGGESTS python3-pytest)
set(CPACK_DEBIAN_PYTHON_DESCRIPTION "This package lets Python and pytest run, test and fuzz firmware.")
include(CPack)
