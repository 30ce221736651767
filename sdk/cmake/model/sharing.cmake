# The models of a project share the objects of their kernels. Which sources a model needs may show
# only at build time, so the build has a fixed list of units, which units.cmake fills.

# Adds the step that writes the units of `target`. Sets `work` to their folder, `kernel_units` to
# those of the kernels, and `earlier` to the models whose units it may use.
function(_onnxconv_add_units target folder arches)
  set(earlier "")
  if(ONNXCONV_SHARE_KERNELS AND NOT ONNXCONV_BARE)
    string(MD5 kind "${arches} ${ONNXCONV_ISOLATE}")
    get_property(earlier GLOBAL PROPERTY _ONNXCONV_MODELS_${kind})
    set_property(GLOBAL APPEND PROPERTY _ONNXCONV_MODELS_${kind} ${target})
  endif()
  set(work ${CMAKE_CURRENT_BINARY_DIR}/${target}_units/$<CONFIG>)
  set_property(TARGET ${target} PROPERTY _ONNXCONV_RECORD ${work}/record.cmake)
  set(records "")
  foreach(model IN LISTS earlier)
    get_target_property(record ${model} _ONNXCONV_RECORD)
    list(APPEND records ${record})
  endforeach()

  set(kernel_units kernels_1 kernels_2 kernels_3 kernels_4)
  set(units runtime ${kernel_units})
  get_property(is_converted TARGET ${target} PROPERTY _ONNXCONV_CONVERSION SET)
  if(is_converted)
    list(APPEND units interface model plugins)
    set(files ${folder}/onnxconv/manifest.txt)
  else()
    file(GLOB files ${folder}/CMakeLists.txt ${folder}/onnxconv/kernels/* ${folder}/onnxconv/runtime/*)
  endif()
  file(GENERATE OUTPUT ${work}/inputs.cmake CONTENT "set(folder [[${folder}]])
set(earlier [[${records}]])
set(kernel_units ${kernel_units})
set(is_converted ${is_converted})\n")

  string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
  set(flags "$<FILTER:$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>,INCLUDE,[Ee]igen[^/]*$>")
  foreach(property COMPILE_DEFINITIONS COMPILE_FEATURES COMPILE_OPTIONS CXX_VISIBILITY_PRESET
                   POSITION_INDEPENDENT_CODE)
    string(APPEND flags "\n$<TARGET_PROPERTY:${target},${property}>")
  endforeach()
  string(MD5 variables "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${type}} ${CMAKE_CXX_STANDARD}")
  file(GENERATE OUTPUT ${work}/flags.txt CONTENT "${flags}\n${variables}\n"
    CONDITION $<COMPILE_LANGUAGE:CXX> TARGET ${target})

  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/units.cmake)
  foreach(list units kernel_units)
    list(TRANSFORM ${list} PREPEND ${work}/)
    list(TRANSFORM ${list} APPEND .cpp)
  endforeach()
  add_custom_command(
    OUTPUT ${work}/record.cmake
    BYPRODUCTS ${units}
    COMMAND ${CMAKE_COMMAND} -DWORK=${work} -P ${script}
    DEPENDS ${script} ${work}/inputs.cmake ${work}/flags.txt ${files} ${records}
    COMMENT "Listing the sources of ${target}"
    VERBATIM)
  add_custom_target(${target}_units DEPENDS ${work}/record.cmake)
  add_dependencies(${target} ${target}_units)
  if(is_converted)
    add_dependencies(${target}_units ${target}_conversion)
  endif()
  foreach(model IN LISTS earlier)
    add_dependencies(${target}_units ${model}_units)
  endforeach()
  foreach(name work kernel_units earlier)
    set(${name} ${${name}} PARENT_SCOPE)
  endforeach()
endfunction()

# Gives the objects of the library `MODEL_part` for each of the models.
function(_onnxconv_objects_of variable part)
  set(objects "")
  foreach(model IN LISTS ARGN)
    list(APPEND objects $<TARGET_OBJECTS:${model}_${part}>)
  endforeach()
  set(${variable} ${objects} PARENT_SCOPE)
endfunction()
