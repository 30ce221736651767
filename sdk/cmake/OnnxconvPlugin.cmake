# The CMake functions with which plugins and their tests are built.

# Puts the text of files into a target, as the array SYMBOL_files.
function(_onnxconv_embed target symbol)
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embed_files.cmake)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${symbol}_files.cpp)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${output} -DSYMBOL=${symbol} "-DFILES=${ARGN}" -P ${script}
    DEPENDS ${script} ${ARGN}
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
endfunction()

# Makes files includable as "onnxconv/FOLDER/FILE", as they are in a generated folder.
function(_onnxconv_stage folder)
  set(staged ${CMAKE_BINARY_DIR}/include/onnxconv/${folder})
  file(MAKE_DIRECTORY ${staged})
  foreach(file IN LISTS ARGN)
    cmake_path(GET file FILENAME name)
    file(CREATE_LINK ${file} ${staged}/${name} SYMBOLIC)
  endforeach()
endfunction()

# Generated code compiles these sources. The target only tells editors and clang-tidy how.
function(_onnxconv_describe_sources target)
  list(FILTER ARGN INCLUDE REGEX "\\.cpp$")
  if(ARGN)
    add_library(${target} OBJECT EXCLUDE_FROM_ALL ${ARGN})
    target_link_libraries(${target} PRIVATE onnxconv::sdk Eigen3::Eigen)
  endif()
endfunction()

# onnxconv_add_test(NAME SOURCE...) adds a Catch2 program that `ctest -L NAME` runs.
function(onnxconv_add_test name)
  add_executable(test_${name} EXCLUDE_FROM_ALL ${ARGN})
  target_link_libraries(test_${name} PRIVATE onnxconv::testing)
  target_compile_options(test_${name} PRIVATE -O0)
  set_target_properties(test_${name} PROPERTIES LINK_DEPENDS_NO_SHARED ON)
  add_dependencies(tests test_${name})
  add_test(NAME ${name} COMMAND test_${name})
  set_tests_properties(${name} PROPERTIES LABELS ${name})
endfunction()

# onnxconv_add_plugin(NAME [LINK_KERNELS FILE...]) builds the current folder: *.cpp make the
# library, kernels/* are embedded in it, and tests/*.cpp make its suite. LINK_KERNELS names the
# kernel sources that the plugin itself calls, to fold.
function(onnxconv_add_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" LINK_KERNELS)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  file(GLOB kernels CONFIGURE_DEPENDS kernels/*)
  file(GLOB tests CONFIGURE_DEPENDS tests/*.cpp)
  list(TRANSFORM arg_LINK_KERNELS PREPEND kernels/)

  add_library(plugin_${name} MODULE ${sources} ${arg_LINK_KERNELS})
  target_link_libraries(plugin_${name} PRIVATE onnxconv::sdk)
  target_link_options(plugin_${name} PRIVATE LINKER:--no-undefined LINKER:--exclude-libs,ALL)
  set_target_properties(plugin_${name} PROPERTIES
    PREFIX ""
    OUTPUT_NAME ${name}
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib/onnxconv/plugins
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON)
  _onnxconv_embed(plugin_${name} onnxconv_embedded ${kernels})
  _onnxconv_stage(kernels ${kernels})
  _onnxconv_describe_sources(kernels_${name} ${kernels})
  if(tests)
    onnxconv_add_test(${name} ${tests})
    add_dependencies(test_${name} plugin_${name})
  endif()
endfunction()
