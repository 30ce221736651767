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

# A program must hold one version of Eigen, so the project's own comes before the installed copy.
function(_onnxconv_use_eigen target)
  get_property(prefix GLOBAL PROPERTY ONNXCONV_PREFIX)
  if(NOT TARGET Eigen3::Eigen AND NOT prefix)
    find_package(Eigen3 REQUIRED)
  elseif(NOT TARGET Eigen3::Eigen)
    find_package(Eigen3 QUIET)
  endif()
  if(TARGET Eigen3::Eigen AND NOT Eigen3_VERSION MATCHES "^3\\.[0-3]\\.")
    target_link_libraries(${target} PUBLIC $<BUILD_INTERFACE:Eigen3::Eigen>)
  elseif(prefix)
    target_include_directories(${target} SYSTEM PUBLIC
      $<BUILD_INTERFACE:${prefix}/share/onnxconv/eigen3>)
  else()
    message(FATAL_ERROR "${target} needs Eigen 3.4 or later, but found ${Eigen3_VERSION}")
  endif()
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

  # CMake must know the sources now, but only the conversion tells which kernels there are. So the
  # library has a fixed list of units, each of which includes one source or nothing.
  set(shared_count 12)
  set(tuned_count 64)
  foreach(kind shared tuned)
    set(${kind} "")
    foreach(number RANGE 1 ${${kind}_count})
      list(APPEND ${kind} ${work}/${kind}_${number}.cpp)
    endforeach()
  endforeach()

  set(headers context error loading memory metadata numbers shape tensor)
  list(TRANSFORM headers REPLACE ".+" "${folder}/onnxconv/runtime/\\0.hpp")

  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/fill_units.cmake)
  file(MAKE_DIRECTORY ${work})
  add_custom_command(
    OUTPUT ${folder}/onnxconv/manifest.txt
    BYPRODUCTS ${shared} ${tuned} ${weights} ${folder}/${arg_NAME}.hpp ${headers}
               ${folder}/${arg_NAME}_steps.hpp ${folder}/${arg_NAME}_weights.hpp
    COMMAND onnxconv::onnxconv convert ${arg_MODEL} -o ${folder} --name ${arg_NAME} --force
            --depfile ${work}/dependencies.d ${plugin_options} ${arg_OPTIONS}
    COMMAND ${CMAKE_COMMAND} -DWORK=${work} -DNAME=${arg_NAME} -DSHARED=${shared_count}
            -DTUNED=${tuned_count} -P ${script}
    DEPENDS ${arg_MODEL} onnxconv::onnxconv ${plugin_targets} ${script}
    DEPFILE ${work}/dependencies.d
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMENT "Converting ${arg_MODEL}"
    VERBATIM)
  add_custom_target(${target}_conversion DEPENDS ${folder}/onnxconv/manifest.txt)

  add_library(${target} STATIC ${shared})
  # Kernels may share the names of what is local to them, and the assembler reads embedded weights.
  set_source_files_properties(${shared} ${tuned} PROPERTIES
    SKIP_UNITY_BUILD_INCLUSION ON
    COMPILE_OPTIONS -fno-lto)
  if(DEFINED arg_ARCH)
    set(ONNXCONV_ARCH ${arg_ARCH})
  endif()
  _onnxconv_use_eigen(${target})
  _onnxconv_compile_model(${target} ${folder} ${tuned})
  get_target_property(builds ${target} _ONNXCONV_BUILDS)
  foreach(library ${target} ${builds})
    if(TARGET ${library})
      add_dependencies(${library} ${target}_conversion)
    endif()
  endforeach()

  string(TOUPPER ${arg_NAME}_WEIGHTS macro)
  target_compile_definitions(${target} INTERFACE "$<BUILD_INTERFACE:${macro}=\"${weights}\">")
  set_target_properties(${target} PROPERTIES ONNXCONV_WEIGHTS ${weights})
endfunction()
