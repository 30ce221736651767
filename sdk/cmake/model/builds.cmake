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
endfunction()

function(_onnxconv_isolate target arches dispatch)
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
    _onnxconv_add_objects(${library} ${target} ${ARGN})
    if(NOT arch STREQUAL "default")
      target_compile_options(${library} PRIVATE -march=${arch})
    endif()
    if(dispatch)
      target_sources(${library} PRIVATE ${folder}/build.cpp)
    endif()
    string(APPEND settings "set(objects_${build} [[$<TARGET_OBJECTS:${library}>]])\n")
    set_property(TARGET ${target} APPEND PROPERTY _ONNXCONV_BUILDS ${library})
    list(APPEND builds ${build})
    list(APPEND inputs ${library} $<TARGET_OBJECTS:${library}>)
    list(APPEND objects ${work}/${build}.o)
  endforeach()

  foreach(name target builds dispatch CMAKE_LINKER CMAKE_OBJCOPY CMAKE_READELF)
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
      MATCHES " (x86_64|amd64)$|^Linux (aarch64|arm64)$")
    set(dispatch ON)
  endif()
  list(REMOVE_DUPLICATES arches)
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
    target_sources(${target} PRIVATE ${ARGN})
    if(arches)
      target_compile_options(${target} PRIVATE -march=${arches})
    endif()
    # CMake refuses a program whose models differ in this.
    set_property(TARGET ${target} PROPERTY INTERFACE_ONNXCONV_SAME_ARCH "-march=${arches}")
    set_property(TARGET ${target} APPEND PROPERTY COMPATIBLE_INTERFACE_STRING ONNXCONV_SAME_ARCH)
  endif()
endfunction()
