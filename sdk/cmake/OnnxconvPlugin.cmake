# The CMake functions with which plugins and their tests are built.
cmake_policy(VERSION 3.25)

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

# Links files into a folder, so that they can be included as they are in generated code.
function(_onnxconv_stage folder)
  file(MAKE_DIRECTORY ${folder})
  foreach(file IN LISTS ARGN)
    cmake_path(GET file FILENAME name)
    file(CREATE_LINK ${file} ${folder}/${name} SYMBOLIC)
  endforeach()
endfunction()

# Generated code compiles these sources. The target only tells editors and clang-tidy how.
function(_onnxconv_describe_sources target)
  list(FILTER ARGN INCLUDE REGEX "\\.cpp$")
  if(ARGN AND _onnxconv_own_tests)
    add_library(${target} OBJECT EXCLUDE_FROM_ALL ${ARGN})
    target_link_libraries(${target} PRIVATE onnxconv::sdk Eigen3::Eigen)
  endif()
endfunction()

# Adds the Catch2 program test_NAME, which `ctest -L NAME` runs.
function(_onnxconv_add_test name)
  add_executable(test_${name} ${ARGN})
  target_link_libraries(test_${name} PRIVATE onnxconv::testing)
  target_compile_options(test_${name} PRIVATE -O0)
  set_target_properties(test_${name} PROPERTIES LINK_DEPENDS_NO_SHARED ON)
  if(_onnxconv_own_tests)
    set_target_properties(test_${name} PROPERTIES EXCLUDE_FROM_ALL ON)
    add_dependencies(tests test_${name})
  endif()
  add_test(NAME ${name} COMMAND test_${name})
  set_tests_properties(${name} PROPERTIES LABELS ${name})
endfunction()

function(_onnxconv_place_built_in name kernels tests)
  set_target_properties(plugin_${name} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${_onnxconv_build_prefix}/lib/onnxconv/plugins)
  set_property(GLOBAL APPEND PROPERTY ONNXCONV_BUILT_IN_PLUGINS plugin_${name})
  _onnxconv_stage(${onnxconv_BINARY_DIR}/include/onnxconv/kernels ${kernels})
  _onnxconv_describe_sources(kernels_${name} ${kernels})
  if(tests AND _onnxconv_own_tests)
    _onnxconv_add_test(${name} ${tests})
    add_dependencies(test_${name} plugin_${name})
    # A plugin with lowerings has cases of its own for them. Its others run on the device too.
    if(${CMAKE_CURRENT_SOURCE_DIR}/tests/vulkan.cpp IN_LIST tests)
      add_test(NAME ${name}_on_vulkan COMMAND test_${name} ~[vulkan] --allow-running-no-tests)
      set_tests_properties(${name}_on_vulkan PROPERTIES
        LABELS ${name}_on_vulkan
        ENVIRONMENT ONNXCONV_TEST_DEVICE=vulkan)
    endif()
  endif()
endfunction()

function(_onnxconv_place_outside name kernels tests)
  set(here ${CMAKE_CURRENT_BINARY_DIR})
  set_target_properties(plugin_${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY $<1:${here}/plugins>)
  _onnxconv_stage(${here}/include/onnxconv/kernels ${kernels})
  target_include_directories(plugin_${name} PRIVATE ${here}/include)
  if(NOT tests)
    return()
  elseif(NOT TARGET onnxconv::testing)
    message(STATUS "Leaving out the tests of ${name}: onnxconv was built without ONNXCONV_TESTS")
    return()
  endif()
  file(CONFIGURE OUTPUT tested_plugins.cpp @ONLY CONTENT [[
extern "C" const char* const onnxconv_tested_plugins = R"path(@here@/plugins)path";
]])
  _onnxconv_add_test(${name} ${tests} ${here}/tested_plugins.cpp)
  get_property(built_in GLOBAL PROPERTY ONNXCONV_BUILT_IN_PLUGINS)
  add_dependencies(test_${name} plugin_${name} ${built_in})
endfunction()

# onnxconv_add_plugin(NAME [LINK_KERNELS FILE...]) builds the current folder: *.cpp or *.c make the
# library plugin_NAME, kernels/* are embedded in it, and tests/*.cpp make its suite. LINK_KERNELS
# names the kernel sources that the plugin itself calls, to fold.
function(onnxconv_add_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" LINK_KERNELS)
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "onnxconv_add_plugin does not know ${arg_UNPARSED_ARGUMENTS}")
  endif()
  file(GLOB cpp_sources CONFIGURE_DEPENDS *.cpp)
  file(GLOB c_sources CONFIGURE_DEPENDS *.c)
  # An editor's backup is no kernel.
  file(GLOB kernels CONFIGURE_DEPENDS kernels/*)
  list(FILTER kernels EXCLUDE REGEX "(/[.#][^/]*|~)$")
  file(GLOB tests CONFIGURE_DEPENDS tests/*.cpp)
  list(TRANSFORM arg_LINK_KERNELS PREPEND kernels/)

  add_library(plugin_${name} MODULE ${cpp_sources} ${c_sources} ${arg_LINK_KERNELS})
  target_link_options(plugin_${name} PRIVATE LINKER:--exclude-libs,ALL)
  # A sanitizer's functions are in the program that loads the plugin.
  if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
    target_link_options(plugin_${name} PRIVATE LINKER:--no-undefined)
  endif()
  set_target_properties(plugin_${name} PROPERTIES
    PREFIX ""
    OUTPUT_NAME ${name}
    C_VISIBILITY_PRESET hidden
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON)
  if(cpp_sources)
    if(NOT TARGET onnxconv::sdk)
      _onnxconv_add_installed_sdk()
    endif()
    target_link_libraries(plugin_${name} PRIVATE onnxconv::sdk)
    _onnxconv_embed(plugin_${name} onnxconv_embedded ${kernels})
  else()
    target_link_libraries(plugin_${name} PRIVATE onnxconv::abi)
  endif()
  if(_onnxconv_built_in)
    _onnxconv_place_built_in(${name} "${kernels}" "${tests}")
  else()
    _onnxconv_place_outside(${name} "${kernels}" "${tests}")
  endif()
endfunction()
