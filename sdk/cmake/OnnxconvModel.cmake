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

# Ninja looks at the shaders that a source includes before they are compiled again. So the model's
# unit is included by another, which each conversion renews.
function(_onnxconv_compile_for_vulkan target folder units)
  set(original ${CMAKE_CURRENT_BINARY_DIR}/${target}_model/with_shaders.cpp)
  file(CONFIGURE OUTPUT ${original} CONTENT "#include \"model.cpp\"\n")
  add_custom_command(
    OUTPUT ${units}/with_shaders.cpp
    COMMAND ${CMAKE_COMMAND} -E copy ${original} ${units}/with_shaders.cpp
    DEPENDS ${folder}/onnxconv/manifest.txt
    VERBATIM)
  add_custom_target(${target}_renewal DEPENDS ${units}/with_shaders.cpp)
  add_dependencies(${target}_renewal ${target}_conversion)
  _onnxconv_compile_model(${target} ${folder} ${units}/with_shaders.cpp ${units}/plugins.cpp)
  add_dependencies(${target}_units ${target}_renewal)

  # The folder will have this script too, but only once it has been written.
  set(kernels ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../plugins/device/vulkan/kernels)
  get_property(prefix GLOBAL PROPERTY ONNXCONV_PREFIX)
  if(prefix)
    set(kernels ${prefix}/include/onnxconv/kernels)
  endif()
  include(${kernels}/vulkan_build.cmake)
  _onnxconv_add_shaders(${target} ${folder})
endfunction()

# Adds a static library. See docs/cmake.md.
function(onnxconv_add_model target)
  cmake_parse_arguments(PARSE_ARGV 1 arg NO_FALLBACK "MODEL;NAME;DEVICE" "ARCH;OPTIONS;PLUGINS")
  if(DEFINED arg_UNPARSED_ARGUMENTS OR NOT DEFINED arg_MODEL)
    message(FATAL_ERROR "usage: onnxconv_add_model(TARGET MODEL FILE [NAME NAME] [ARCH ARCH...] "
      "[DEVICE cpu|vulkan] [NO_FALLBACK] [OPTIONS OPTION...] [PLUGINS PLUGIN...])")
  endif()
  foreach(option IN LISTS arg_OPTIONS)
    if(option MATCHES "^(-o|(--output|--name|--weights|--depfile|--check)(=|$))")
      message(FATAL_ERROR "onnxconv_add_model places the files itself, and takes no ${option}")
    elseif(option MATCHES "^--device(=|$)")
      message(FATAL_ERROR "onnxconv_add_model must build for the device: give DEVICE, not ${option}")
    endif()
  endforeach()
  if(NOT "${arg_DEVICE}" MATCHES "^(cpu|vulkan)?$" OR "DEVICE" IN_LIST arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "onnxconv_add_model takes DEVICE cpu or vulkan, not \"${arg_DEVICE}\"")
  endif()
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
  if(arg_DEVICE STREQUAL "vulkan")
    list(APPEND arg_OPTIONS --device vulkan)
    list(APPEND headers vulkan_context vulkan_device vulkan_dispatch vulkan_tensor)
  endif()
  if(arg_NO_FALLBACK)
    list(APPEND arg_OPTIONS --no-fallback)
  endif()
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
  if(arg_DEVICE STREQUAL "vulkan")
    _onnxconv_compile_for_vulkan(${target} ${folder} ${units})
  else()
    _onnxconv_compile_model(${target} ${folder} ${units}/model.cpp ${units}/plugins.cpp)
  endif()

  string(TOUPPER ${arg_NAME}_WEIGHTS macro)
  target_compile_definitions(${target} INTERFACE "$<BUILD_INTERFACE:${macro}=\"${weights}\">")
  set_target_properties(${target} PROPERTIES ONNXCONV_WEIGHTS ${weights})
endfunction()
