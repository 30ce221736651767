# Builds a model for one processor or several, so that it shares no compiled code with anything else.
#
# A linker keeps one copy of each inline function and template. If that is the one compiled for
# AVX-512, or the one from another model's kernel, every other caller gets it too. So each build of a
# model becomes one object, in which all symbols are local but the members of the model's class.

# An object library that is compiled as `target` is, whenever its settings are made.
function(_onnxconv_add_objects name target)
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${ARGN})
  foreach(property COMPILE_DEFINITIONS COMPILE_FEATURES COMPILE_OPTIONS INCLUDE_DIRECTORIES)
    set_property(TARGET ${name} PROPERTY ${property} $<TARGET_PROPERTY:${target},${property}>)
  endforeach()
  # This tells which include folders are the system's.
  target_link_libraries(${name} PRIVATE $<GENEX_EVAL:$<TARGET_PROPERTY:${target},LINK_LIBRARIES>>)
  set_target_properties(${name} PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF UNITY_BUILD OFF)
  target_compile_options(${name} PRIVATE
    $<$<BOOL:$<TARGET_PROPERTY:${target},POSITION_INDEPENDENT_CODE>>:-fPIC>
    $<$<STREQUAL:$<TARGET_PROPERTY:${target},CXX_VISIBILITY_PRESET>,hidden>:-fvisibility=hidden>
    $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique> # objcopy cannot make such symbols local
    -fno-lto)
  add_dependencies(${name} ${target}_units)
endfunction()

function(_onnxconv_isolate target arches dispatch)
  cmake_parse_arguments(PARSE_ARGV 3 arg "" "" "SOURCES;KERNELS;EARLIER")
  set(tools ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${target}_builds)
  set(work ${folder}/$<CONFIG>)
  file(CONFIGURE OUTPUT ${folder}/build.cpp CONTENT [[
#include "@tools@/build.hpp"
ONNXCONV_DESCRIBE_BUILD;
]] @ONLY)
  set(settings "")
  set(builds "")
  set(inputs "")
  set(objects "")
  foreach(arch IN LISTS arches)
    string(MAKE_C_IDENTIFIER ${arch} build)
    set(library ${target}_for_${build})
    set(kernels ${target}_kernels_${build})
    _onnxconv_add_objects(${library} ${target} ${arg_SOURCES})
    _onnxconv_add_objects(${kernels} ${target} ${arg_KERNELS})
    if(NOT arch STREQUAL "default")
      target_compile_options(${library} PRIVATE -march=${arch})
      target_compile_options(${kernels} PRIVATE -march=${arch})
    endif()
    if(dispatch)
      target_sources(${library} PRIVATE ${folder}/build.cpp)
    endif()
    set(own $<TARGET_OBJECTS:${library}> $<TARGET_OBJECTS:${kernels}>)
    _onnxconv_objects_of(borrowed kernels_${build} ${arg_EARLIER})
    list(TRANSFORM arg_EARLIER APPEND _kernels_${build} OUTPUT_VARIABLE lenders)
    string(APPEND settings "set(objects_${build} [[${own}]])\nset(borrowed_${build} [[${borrowed}]])\n")
    list(APPEND builds ${build})
    list(APPEND inputs ${library} ${kernels} ${lenders} ${own} ${borrowed})
    list(APPEND objects ${work}/${build}.o)
  endforeach()

  foreach(name target builds dispatch CMAKE_AR CMAKE_LINKER CMAKE_OBJCOPY CMAKE_READELF)
    string(APPEND settings "set(${name} [[${${name}}]])\n")
  endforeach()
  file(GENERATE OUTPUT ${work}/settings.cmake CONTENT "${settings}")
  add_custom_command(
    OUTPUT ${work}/entries.cpp ${objects}
    COMMAND ${CMAKE_COMMAND} -DWORK=${work} -P ${tools}/isolate.cmake
    DEPENDS ${inputs} ${work}/settings.cmake ${tools}/isolate.cmake ${tools}/initializers.ld
    COMMENT "Isolating the builds of ${target}"
    VERBATIM)
  _onnxconv_add_objects(${target}_entries ${target} ${work}/entries.cpp)
  target_include_directories(${target}_entries PRIVATE ${tools})
  target_sources(${target} PRIVATE ${objects} $<TARGET_OBJECTS:${target}_entries>)
endfunction()

function(_onnxconv_add_builds target arches)
  set(dispatch OFF)
  if(ONNXCONV_ISOLATE AND NOT ONNXCONV_BARE AND "${CMAKE_SYSTEM_NAME} ${CMAKE_SYSTEM_PROCESSOR}"
      MATCHES " (x86_64|amd64)$|^(Linux|Android) (aarch64|arm64)$")
    set(dispatch ON)
  endif()
  list(LENGTH arches count)
  if(count GREATER 1 AND NOT dispatch)
    message(FATAL_ERROR "${target}: a list of processors (${arches}) needs an x86-64 system with ELF "
      "or AArch64 Linux, ONNXCONV_ISOLATE and no ONNXCONV_BARE. Give one value here.")
  endif()
  if(ONNXCONV_ISOLATE AND count EQUAL 0)
    _onnxconv_isolate(${target} default ${dispatch} ${ARGN})
  elseif(ONNXCONV_ISOLATE)
    _onnxconv_isolate(${target} "${arches}" ${dispatch} ${ARGN})
  else()
    cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "SOURCES;KERNELS;EARLIER")
    _onnxconv_add_objects(${target}_kernels ${target} ${arg_KERNELS})
    _onnxconv_objects_of(kernels kernels ${target} ${arg_EARLIER})
    target_sources(${target} PRIVATE ${arg_SOURCES} ${kernels})
    if(arches)
      target_compile_options(${target} PRIVATE -march=${arches})
    endif()
    # CMake refuses a program whose models differ in this.
    set_property(TARGET ${target} PROPERTY INTERFACE_ONNXCONV_SAME_ARCH "-march=${arches}")
    set_property(TARGET ${target} APPEND PROPERTY COMPATIBLE_INTERFACE_STRING ONNXCONV_SAME_ARCH)
  endif()
endfunction()
