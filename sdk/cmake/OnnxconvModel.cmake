# onnxconv_add_model, which converts a model at build time.
cmake_policy(VERSION 3.25)
include(${CMAKE_CURRENT_LIST_DIR}/model/library.cmake)

# Gives the options that load plugins, and the targets that must be built before.
function(_onnxconv_plugin_options options_variable targets_variable)
  set(options "")
  get_property(targets GLOBAL PROPERTY ONNXCONV_BUILT_IN_PLUGINS)
  foreach(plugin IN LISTS ARGN)
    if(TARGET plugin_${plugin})
      set(plugin plugin_${plugin})
    endif()
    if(NOT TARGET ${plugin})
      cmake_path(ABSOLUTE_PATH plugin NORMALIZE)
      list(APPEND options --plugins ${plugin})
    elseif(CMAKE_CROSSCOMPILING)
      message(FATAL_ERROR "${plugin} runs in onnxconv, on this machine, so a cross build cannot "
        "compile it. Build it on its own, and give its folder to PLUGINS.")
    else()
      list(APPEND options --plugins $<TARGET_FILE_DIR:${plugin}>)
      list(APPEND targets ${plugin})
    endif()
  endforeach()
  set(${options_variable} ${options} PARENT_SCOPE)
  set(${targets_variable} ${targets} PARENT_SCOPE)
endfunction()

# Adds a static library. See docs/cmake.md.
function(onnxconv_add_model target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "MODEL;NAME" "ARCH;OPTIONS;PLUGINS")
  if(DEFINED arg_UNPARSED_ARGUMENTS OR NOT DEFINED arg_MODEL)
    message(FATAL_ERROR "usage: onnxconv_add_model(TARGET MODEL FILE [NAME NAME] [ARCH ARCH...] "
      "[OPTIONS OPTION...] [PLUGINS PLUGIN...])")
  endif()
  foreach(option IN LISTS arg_OPTIONS)
    if(option MATCHES "^(-o|(--output|--name|--weights|--depfile|--check)(=|$))")
      message(FATAL_ERROR "onnxconv_add_model places the files itself, and takes no ${option}")
    endif()
  endforeach()
  if(NOT CMAKE_CXX_COMPILER_LOADED)
    message(FATAL_ERROR "${target} is C++, even behind a C API: add CXX to the languages of project()")
  endif()
  if(NOT DEFINED arg_NAME)
    string(MAKE_C_IDENTIFIER ${target} arg_NAME)
  endif()
  cmake_path(ABSOLUTE_PATH arg_MODEL NORMALIZE)
  _onnxconv_plugin_options(plugin_options plugin_targets ${arg_PLUGINS})

  set(work ${CMAKE_CURRENT_BINARY_DIR}/${target}_model)
  set(folder ${work}/generated)
  set(weights ${folder}/${arg_NAME}.safetensors)

  set(headers context error linkage loading memory metadata numbers shape tensor)
  list(TRANSFORM headers REPLACE ".+" "${folder}/onnxconv/runtime/\\0.hpp")

  file(MAKE_DIRECTORY ${work})
  add_custom_command(
    OUTPUT ${folder}/onnxconv/manifest.txt
    BYPRODUCTS ${weights} ${folder}/${arg_NAME}.hpp ${headers}
               ${folder}/${arg_NAME}_steps.hpp ${folder}/${arg_NAME}_weights.hpp
    COMMAND onnxconv::onnxconv convert ${arg_MODEL} -o ${folder} --name ${arg_NAME} --force
            --depfile ${work}/dependencies.d ${plugin_options} ${arg_OPTIONS}
    DEPENDS ${arg_MODEL} onnxconv::onnxconv ${plugin_targets}
    DEPFILE ${work}/dependencies.d
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMENT "Converting ${arg_MODEL}"
    VERBATIM)
  add_custom_target(${target}_conversion DEPENDS ${folder}/onnxconv/manifest.txt)

  # Only the conversion tells which sources there are, so model/units.cmake includes them in these.
  set(units ${CMAKE_CURRENT_BINARY_DIR}/${target}_units/$<CONFIG>)
  add_library(${target} STATIC ${units}/interface.cpp)
  set_target_properties(${target} PROPERTIES _ONNXCONV_CONVERSION ON UNITY_BUILD OFF)
  if(DEFINED arg_ARCH)
    set(ONNXCONV_ARCH ${arg_ARCH})
  endif()
  _onnxconv_compile_model(${target} ${folder} ${units}/model.cpp ${units}/plugins.cpp)

  string(TOUPPER ${arg_NAME}_WEIGHTS macro)
  target_compile_definitions(${target} INTERFACE "$<BUILD_INTERFACE:${macro}=\"${weights}\">")
  set_target_properties(${target} PROPERTIES ONNXCONV_WEIGHTS ${weights})
endfunction()
