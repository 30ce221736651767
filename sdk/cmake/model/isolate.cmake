# Run by _onnxconv_isolate at build time. Makes one object of each build, and the sources that lead
# from the model's class to the build that the processor can run.
cmake_minimum_required(VERSION 3.20)
include(${WORK}/settings.cmake)

function(run)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
  set(output "${output}" PARENT_SCOPE)
endfunction()

# Sets `entries` to the functions in onnxconv::models that are not inline, and `hidden` to those of
# them that a shared library would not export.
function(find_entries object)
  run(${CMAKE_READELF} --syms --wide ${object})
  string(REGEX MATCHALL "FUNC +GLOBAL [^\n]* [0-9]+ _ZNK?8onnxconv6models[A-Za-z0-9_]+"
    entries "${output}")
  set(hidden ${entries})
  list(FILTER hidden INCLUDE REGEX " HIDDEN ")
  foreach(names entries hidden)
    list(TRANSFORM ${names} REPLACE ".* " "")
    list(SORT ${names})
    set(${names} ${${names}} PARENT_SCOPE)
  endforeach()
endfunction()

# Links a build's objects into one. Its entries get the build's name as a suffix, if there is a choice.
function(isolate build)
  set(object ${WORK}/${build}.o)
  set(script "")
  set(edits "")
  set(suffix "")
  if(dispatch)
    set(script -T ${CMAKE_CURRENT_LIST_DIR}/initializers.ld)
    set(suffix .${build})
    set(edits --redefine-sym=onnxconv_build=onnxconv_build.${target_name}${suffix}
      --keep-global-symbol=onnxconv_build.${target_name}${suffix})
  endif()
  run(${CMAKE_LINKER} -r ${objects_${build}} -o ${object}.grouped)
  # A linker merges section groups by their names, even if their symbols are local. Nor does a script
  # reach into one, and that is where Clang lists the constructor of an inline variable.
  run(${CMAKE_OBJCOPY} --remove-section=.group --remove-section=.llvm_addrsig ${object}.grouped)
  run(${CMAKE_LINKER} -r ${script} ${object}.grouped -o ${object}.whole)
  find_entries(${object}.whole)
  if(NOT entries)
    message(FATAL_ERROR "${target} defines no function in onnxconv::models")
  endif()
  # llvm-objcopy matches the old name of a renamed symbol, and GNU's the new one.
  list(APPEND edits --keep-global-symbol=onnxconv_build)
  foreach(entry IN LISTS entries)
    list(APPEND edits --redefine-sym=${entry}=${entry}${suffix}
      --keep-global-symbol=${entry} --keep-global-symbol=${entry}${suffix})
  endforeach()
  run(${CMAKE_OBJCOPY} ${edits} ${object}.whole ${object})
  file(REMOVE ${object}.grouped ${object}.whole)
  set(entries ${entries} PARENT_SCOPE)
  set(hidden ${hidden} PARENT_SCOPE)
endfunction()

function(write_entries)
  set(text "#include \"choose.hpp\"\n\n")
  set(candidates "")
  foreach(build IN LISTS builds)
    string(APPEND text
      "extern const Build build_${build} asm(\"onnxconv_build.${target_name}.${build}\");\n")
    set(functions "")
    foreach(entry IN LISTS entries)
      string(APPEND text "void ${build}${entry}() asm(\"${entry}.${build}\");\n")
      string(APPEND functions "${build}${entry}, ")
    endforeach()
    string(APPEND candidates "  {&build_${build}, {${functions}}},\n")
  endforeach()
  list(LENGTH entries count)
  string(APPEND text "\nstatic constexpr Candidate<${count}> candidates[] = {\n${candidates}};\n"
    "ONNXCONV_CHOOSE(\"${target}\", candidates)\n")
  foreach(entry IN LISTS entries)
    list(FIND entries ${entry} index)
    string(APPEND text "ONNXCONV_ENTRY(\"${entry}\", \"${index}\");\n")
    if(entry IN_LIST hidden)
      string(APPEND text "asm(\".hidden ${entry}\");\n")
    endif()
  endforeach()
  file(WRITE ${WORK}/entries.cpp "${text}")
endfunction()

string(MAKE_C_IDENTIFIER ${target} target_name)
foreach(build IN LISTS builds)
  isolate(${build})
endforeach()
if(dispatch)
  write_entries()
else()
  file(WRITE ${WORK}/entries.cpp "// The only build has the entries under their own names.\n")
endif()
