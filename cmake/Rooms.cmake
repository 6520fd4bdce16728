# The root of the tree is on no include path. A target sees its own folder and those of the libraries that it links,
# so including any other is a compile error.

# micafuzz_header_view(VARIABLE PATH) gives an include folder that holds nothing but a link to PATH.
function(micafuzz_header_view variable path)
  string(MAKE_C_IDENTIFIER ${path} name)
  set(view ${PROJECT_BINARY_DIR}/views/${name})
  get_filename_component(folder ${view}/${path} DIRECTORY)
  file(MAKE_DIRECTORY ${folder})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${path} ${view}/${path} SYMBOLIC)
  set(${variable} ${view} PARENT_SCOPE)
endfunction()

# micafuzz_seldom_run(TARGET...): code that takes longer to optimise than it ever takes to run.
function(micafuzz_seldom_run)
  foreach(target IN LISTS ARGN)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
  endforeach()
endfunction()

# micafuzz_room(FOLDER SOURCE...) makes the static library micafuzz-FOLDER.
function(micafuzz_room folder)
  add_library(micafuzz-${folder} STATIC ${ARGN})
  micafuzz_header_view(view ${folder})
  target_include_directories(micafuzz-${folder} PUBLIC ${view})
endfunction()
