# Compiles a model's shaders with glslang. PATH.comp becomes PATH.comp.inc, a list of words that C++
# includes. It is also the script that does so at build time.
set(_onnxconv_glslang_options --quiet -V --target-env vulkan1.2 --glsl-version 460 -x
  "-P#extension GL_GOOGLE_include_directive : require")

if(CMAKE_SCRIPT_MODE_FILE)
  if(NOT SHADERS)
    file(GLOB SHADERS RELATIVE ${FOLDER} ${FOLDER}/*.comp ${FOLDER}/onnxconv/kernels/*.comp)
  endif()
  file(MAKE_DIRECTORY ${WORK}/onnxconv/kernels)
  foreach(shader IN LISTS SHADERS)
    execute_process(
      COMMAND ${GLSLANG} ${_onnxconv_glslang_options} -I${FOLDER} -o ${WORK}/${shader}.inc
        ${FOLDER}/${shader}
      COMMAND_ERROR_IS_FATAL ANY)
  endforeach()
  return()
endif()

# Gives the model `target` its shaders, and what the device's runtime needs. Without a list, they
# are those that a conversion at build time has left in the folder.
function(_onnxconv_add_shaders target folder)
  if(ONNXCONV_BARE OR EMSCRIPTEN OR APPLE OR ANDROID)
    message(FATAL_ERROR "${target} runs on Vulkan, and needs a driver for Linux or Windows.")
  endif()
  find_program(ONNXCONV_GLSLANG NAMES glslang glslangValidator HINTS $ENV{VULKAN_SDK}/bin)
  find_path(ONNXCONV_VULKAN_HEADERS vulkan/vulkan_core.h HINTS $ENV{VULKAN_SDK}/include)
  if(NOT ONNXCONV_GLSLANG OR NOT ONNXCONV_VULKAN_HEADERS)
    message(FATAL_ERROR "${target} needs glslang and Vulkan's headers. Install the Vulkan SDK or the "
      "packages glslang-tools and libvulkan-dev, or set ONNXCONV_GLSLANG and ONNXCONV_VULKAN_HEADERS.")
  endif()
  set(work ${CMAKE_CURRENT_BINARY_DIR}/${target}_shaders)
  target_include_directories(${target} PRIVATE ${work})
  target_include_directories(${target} SYSTEM PRIVATE ${ONNXCONV_VULKAN_HEADERS})
  target_link_libraries(${target} PRIVATE ${CMAKE_DL_LIBS})

  set(script ${CMAKE_CURRENT_FUNCTION_LIST_FILE})
  set(compile ${CMAKE_COMMAND} -DGLSLANG=${ONNXCONV_GLSLANG} -DFOLDER=${folder} -DWORK=${work})
  set(outputs "")
  get_property(is_converted TARGET ${target} PROPERTY _ONNXCONV_CONVERSION SET)
  if(is_converted)
    set(outputs ${work}/done.txt)
    add_custom_command(
      OUTPUT ${outputs}
      COMMAND ${compile} -P ${script}
      COMMAND ${CMAKE_COMMAND} -E touch ${outputs}
      DEPENDS ${script} ${folder}/onnxconv/manifest.txt
      COMMENT "Compiling the shaders of ${target}"
      VERBATIM)
  endif()
  # A shader may include any of these.
  file(GLOB parts ${folder}/onnxconv/kernels/*.glsl ${folder}/onnxconv/kernels/*.comp)
  foreach(shader IN LISTS ARGN)
    list(APPEND outputs ${work}/${shader}.inc)
    add_custom_command(
      OUTPUT ${work}/${shader}.inc
      COMMAND ${compile} -DSHADERS=${shader} -P ${script}
      DEPENDS ${script} ${folder}/${shader} ${parts}
      COMMENT "Compiling the shader ${shader}"
      VERBATIM)
  endforeach()
  add_custom_target(${target}_shaders DEPENDS ${outputs})
  add_dependencies(${target}_units ${target}_shaders)
  if(is_converted)
    add_dependencies(${target}_shaders ${target}_conversion)
  endif()
endfunction()
