# How a model is compiled, in a generated folder and by onnxconv_add_model.
include(${CMAKE_CURRENT_LIST_DIR}/builds.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/eigen.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/sharing.cmake)

# Adds to the static library `target` the runtime and the kernels that the folder lists. Those, and
# the sources that follow, are compiled for each processor in ONNXCONV_ARCH.
function(_onnxconv_compile_model target folder)
  if(NOT DEFINED ONNXCONV_ARCH)
    set(arch native)
    if(CMAKE_CROSSCOMPILING)
      set(arch "")
    endif()
    set(ONNXCONV_ARCH "${arch}" CACHE STRING "The processors to build models for, as in -march")
  endif()
  option(ONNXCONV_BARE "Build models that use no heap, threads, files or exceptions" OFF)
  option(ONNXCONV_DEBUG "Leave models unoptimised in a Debug build, to step through them" OFF)
  option(ONNXCONV_SHARE_KERNELS "Compile the kernels once for all models" ON)
  if(UNIX AND CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF" AND CMAKE_SIZEOF_VOID_P EQUAL 8)
    option(ONNXCONV_ISOLATE "Keep each model's code apart from the rest of the program" ON)
  endif()

  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${folder}>")
  _onnxconv_use_eigen(${target})
  target_compile_features(${target} PUBLIC cxx_std_20)
  # The kernels are tuned for these flags. Without any optimisation they are many times slower.
  set(is_debugged $<AND:$<CONFIG:Debug>,$<BOOL:${ONNXCONV_DEBUG}>>)
  target_compile_options(${target} PRIVATE "$<$<NOT:${is_debugged}>:-O2;-ftree-vectorize>")
  # Sources that are compiled as one see each other's names, and GCC takes them for headers. Nor are
  # they written for every warning that a project may ask for.
  target_compile_options(${target} PRIVATE
    "SHELL:-Wno-shadow -Wno-conversion -Wno-sign-conversion -Wno-float-conversion"
    $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  # Models rely on infinities and NaNs, whatever the rest of the program is compiled with, and on
  # each op rounding its own result. Clang's first flag resets the second, and SHELL keeps CMake from
  # dropping one that the project has given before.
  target_compile_options(${target} PRIVATE "SHELL:-fno-fast-math -ffp-contract=off")
  # The assembler reads embedded weights, and would not find them at link time.
  target_compile_options(${target} PRIVATE -fno-lto)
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

  set(arches ${ONNXCONV_ARCH})
  list(REMOVE_DUPLICATES arches)
  _onnxconv_add_units(${target} ${folder} "${arches}")
  # A linker takes from an archive only what it still lacks, and looks at the model's own first.
  _onnxconv_add_objects(${target}_runtime ${target} ${work}/runtime.cpp)
  _onnxconv_objects_of(objects runtime ${target} ${earlier})
  target_sources(${target} PRIVATE ${objects})
  _onnxconv_add_builds(${target} "${arches}" SOURCES ${ARGN} KERNELS ${kernel_units} EARLIER ${earlier})
endfunction()
