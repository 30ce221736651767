# Run at build time. Writes the units of a model, each of which includes several of the sources that
# its CMakeLists.txt lists. A unit that stays the same keeps its date.
#
# The sources that earlier models of the project compile are left out, provided that those have the
# same settings, and the same text in every file that they have in common with this one.
cmake_minimum_required(VERSION 3.20)
include(${WORK}/inputs.cmake)

file(READ ${folder}/CMakeLists.txt text)
foreach(list interface runtime model plugins kernels)
  string(REGEX MATCH "\nset\\(${list}([^)]*)" found "${text}")
  string(REGEX MATCHALL "[^ \r\n]+" ${list} "${CMAKE_MATCH_1}")
endforeach()

file(SHA1 ${WORK}/flags.txt settings)
file(GLOB files RELATIVE ${folder} ${folder}/onnxconv/kernels/* ${folder}/onnxconv/runtime/*)
set(hashes "")
foreach(file IN LISTS files)
  file(SHA1 ${folder}/${file} hash)
  list(APPEND hashes ${file}=${hash})
endforeach()

# Sets `borrowed` to the sources that the earlier models compile, if this one agrees with them all.
function(find_borrowed)
  set(sources "")
  foreach(record IN LISTS earlier)
    include(${record})
    list(REMOVE_ITEM their_hashes ${hashes})
    list(TRANSFORM their_hashes REPLACE "=.*" "")
    foreach(file IN LISTS their_hashes)
      if(file IN_LIST files)
        return()
      endif()
    endforeach()
    if(NOT their_settings STREQUAL settings)
      return()
    endif()
    list(APPEND sources ${their_sources})
  endforeach()
  set(borrowed ${sources} PARENT_SCOPE)
endfunction()

find_borrowed()
list(REMOVE_ITEM runtime "" ${borrowed})
list(REMOVE_ITEM kernels "" ${borrowed})
file(WRITE ${WORK}/record.cmake "set(their_settings ${settings})\nset(their_hashes ${hashes})\n"
  "set(their_sources ${runtime} ${kernels})\n")

# Ninja looks at the files that a unit includes before a conversion writes them again. So a unit holds
# the hashes of the headers and of its sources, and changes with them.
list(FILTER hashes EXCLUDE REGEX "\\.cpp=")
function(write_unit name)
  set(unit "")
  foreach(source IN LISTS ARGN)
    file(SHA1 ${folder}/${source} hash)
    string(APPEND unit "#include \"${source}\"  // ${hash}\n")
  endforeach()
  if(ARGN)
    string(SHA1 hash "${hashes}")
    string(APPEND unit "// ${hash}\n")
  endif()
  file(CONFIGURE OUTPUT ${WORK}/${name}.cpp CONTENT "${unit}" @ONLY)
endfunction()

write_unit(runtime ${runtime})

# Each unit reads the headers anew, so a few sources get only one.
list(LENGTH kernels count)
math(EXPR used "(${count} + 7) / 8")
list(LENGTH kernel_units most)
if(used GREATER most)
  set(used ${most})
endif()
set(index 0)
foreach(source IN LISTS kernels)
  math(EXPR turn "${index} % ${used}")
  list(GET kernel_units ${turn} name)
  list(APPEND sources_of_${name} ${source})
  math(EXPR index "${index} + 1")
endforeach()
foreach(name IN LISTS kernel_units)
  write_unit(${name} ${sources_of_${name}})
endforeach()

# Only a conversion at build time leaves these lists unknown to CMake.
if(is_converted)
  write_unit(plugins ${plugins})
  file(GLOB own_files ${folder}/*.h ${folder}/*.hpp)
  foreach(file IN LISTS own_files)
    file(SHA1 ${file} hash)
    list(APPEND hashes ${hash})
  endforeach()
  write_unit(model ${model})
  if(interface MATCHES "([^;]*)_weights\\.cpp")
    # The compiler does not report what the assembler reads.
    file(SHA1 ${folder}/${CMAKE_MATCH_1}.safetensors hash)
    list(APPEND hashes ${hash})
  endif()
  write_unit(interface ${interface})
endif()
