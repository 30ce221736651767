# onnxconv_add_model, which converts a model at build time.
cmake_policy(VERSION 3.25)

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
    target_link_libraries(${target} PRIVATE Eigen3::Eigen)
  elseif(prefix)
    target_include_directories(${target} SYSTEM PRIVATE ${prefix}/share/onnxconv/eigen3)
  else()
    message(FATAL_ERROR "${target} needs Eigen 3.4 or later, but found ${Eigen3_VERSION}")
  endif()
endfunction()

# Compiles the sources as the CMakeLists.txt of a generated folder does.
function(_onnxconv_compile_model target folder)
  set(default_arch native)
  if(CMAKE_CROSSCOMPILING)
    set(default_arch "")
  endif()
  set(ONNXCONV_ARCH "${default_arch}" CACHE STRING
    "The processor to build models for, as in -march, or empty")

  target_sources(${target} PRIVATE ${ARGN})
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${folder}>)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_compile_options(${target} PRIVATE "$<$<NOT:$<CONFIG:Debug>>:-O2;-ftree-vectorize>")
  if(ONNXCONV_ARCH)
    target_compile_options(${target} PRIVATE -march=${ONNXCONV_ARCH})
  endif()
  _onnxconv_use_eigen(${target})
  find_package(Threads REQUIRED)
  target_link_libraries(${target} PRIVATE Threads::Threads)
endfunction()

# onnxconv_add_model(TARGET MODEL FILE [NAME NAME] [OPTIONS OPTION...] [PLUGINS PLUGIN...]) adds a
# static library. See docs/cmake.md.
function(onnxconv_add_model target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "MODEL;NAME" "OPTIONS;PLUGINS")
  if(DEFINED arg_UNPARSED_ARGUMENTS OR NOT DEFINED arg_MODEL)
    message(FATAL_ERROR "usage: onnxconv_add_model(TARGET MODEL FILE [NAME NAME] "
      "[OPTIONS OPTION...] [PLUGINS PLUGIN...])")
  endif()
  foreach(option IN LISTS arg_OPTIONS)
    if(option MATCHES "^(-o|(--output|--name|--weights|--depfile|--check)(=|$))")
      message(FATAL_ERROR "onnxconv_add_model places the files itself, and takes no ${option}")
    endif()
  endforeach()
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
  set(unit_count 64)
  set(units ${work}/weights.cpp)
  foreach(number RANGE 1 ${unit_count})
    list(APPEND units ${work}/${number}.cpp)
  endforeach()

  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/fill_units.cmake)
  add_custom_command(
    OUTPUT ${work}/converted
    BYPRODUCTS ${units} ${weights} ${folder}/${arg_NAME}.hpp
    COMMAND onnxconv::onnxconv convert ${arg_MODEL} -o ${folder} --name ${arg_NAME}
            ${plugin_options} ${arg_OPTIONS}
    COMMAND ${CMAKE_COMMAND} -DWORK=${work} -DNAME=${arg_NAME} -DCOUNT=${unit_count} -P ${script}
    DEPENDS ${arg_MODEL} onnxconv::onnxconv ${plugin_targets} ${script}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMENT "Converting ${arg_MODEL}"
    VERBATIM)
  add_custom_target(${target}_conversion DEPENDS ${work}/converted)

  add_library(${target} STATIC)
  add_dependencies(${target} ${target}_conversion)
  _onnxconv_compile_model(${target} ${folder} ${units})
  # Kernels may share the names of what is local to them, and the assembler reads embedded weights.
  set_source_files_properties(${units} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  set_source_files_properties(${work}/weights.cpp PROPERTIES COMPILE_OPTIONS -fno-lto)

  string(TOUPPER ${arg_NAME}_WEIGHTS macro)
  target_compile_definitions(${target} INTERFACE "$<BUILD_INTERFACE:${macro}=\"${weights}\">")
  set_target_properties(${target} PROPERTIES ONNXCONV_WEIGHTS ${weights})
endfunction()
