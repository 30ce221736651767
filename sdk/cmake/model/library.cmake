# How a model is compiled, in a generated folder and by onnxconv_add_model.
include(${CMAKE_CURRENT_LIST_DIR}/builds.cmake)

# Adds the sources to the static library `target`, compiled for each processor in ONNXCONV_ARCH.
function(_onnxconv_compile_model target folder)
  if(NOT DEFINED ONNXCONV_ARCH)
    set(arch native)
    if(CMAKE_CROSSCOMPILING)
      set(arch "")
    endif()
    set(ONNXCONV_ARCH "${arch}" CACHE STRING "The processors to build models for, as in -march")
  endif()
  option(ONNXCONV_BARE "Build models that use no heap, threads, files or exceptions" OFF)
  if(UNIX AND CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF" AND CMAKE_SIZEOF_VOID_P EQUAL 8)
    option(ONNXCONV_ISOLATE "Keep each model's code apart from the rest of the program" ON)
  endif()

  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${folder}>")
  target_compile_features(${target} PUBLIC cxx_std_20)
  # The kernels are tuned for these flags. Without any optimisation they are many times slower.
  target_compile_options(${target} PRIVATE "$<$<NOT:$<CONFIG:Debug>>:-O2;-ftree-vectorize>")
  # Models rely on infinities and NaNs, whatever the rest of the program is compiled with, and on
  # each op rounding its own result. Clang's first flag resets the second, and SHELL keeps CMake from
  # dropping one that the project has given before.
  target_compile_options(${target} PRIVATE "SHELL:-fno-fast-math -ffp-contract=off")
  if(ONNXCONV_BARE)
    target_compile_definitions(${target} PUBLIC ONNXCONV_BARE)
    target_compile_options(${target} PRIVATE
      -fno-exceptions -fno-rtti -ffunction-sections -fdata-sections)
  elseif(NOT EMSCRIPTEN)
    find_package(Threads REQUIRED)
    target_link_libraries(${target} PRIVATE Threads::Threads)
  endif()
  if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # GCC keeps AVX vectors on a stack that Windows aligns to 16 bytes only.
    target_compile_options(${target} PRIVATE -Wa,-muse-unaligned-vector-move)
  endif()
  _onnxconv_add_builds(${target} "${ONNXCONV_ARCH}" ${ARGN})
endfunction()
