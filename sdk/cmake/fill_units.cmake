# Run by onnxconv_add_model after a conversion. Makes each unit include one of the sources that the
# generated CMakeLists.txt lists, or nothing. A unit that stays the same keeps its date.
cmake_minimum_required(VERSION 3.25)
file(READ ${WORK}/generated/CMakeLists.txt text)

# Ninja looks at the files that a unit includes before they are written again. So a unit holds their
# hashes, and changes with them.
file(STRINGS ${WORK}/generated/onnxconv/manifest.txt headers REGEX "\\.h(pp)?$")
string(SHA1 headers "${headers}")

function(fill kind command count)
  string(REGEX MATCH "\n${command}\\([^\n]*\n([^)]*)" found "${text}")
  string(REGEX MATCHALL "[^ \n]+" sources "${CMAKE_MATCH_1}")
  foreach(number RANGE 1 ${count})
    list(POP_FRONT sources source)
    set(unit "")
    if(source)
      file(SHA1 ${WORK}/generated/${source} hash)
      set(unit "#include \"generated/${source}\"\n// ${hash} ${headers}\n")
    endif()
    if(source STREQUAL "${NAME}_weights.cpp" AND kind STREQUAL "shared")
      # The compiler does not report what the assembler reads.
      file(SHA1 ${WORK}/generated/${NAME}.safetensors hash)
      string(APPEND unit "// ${hash}\n")
    endif()
    file(CONFIGURE OUTPUT ${WORK}/${kind}_${number}.cpp CONTENT "${unit}" @ONLY)
  endforeach()
  if(sources)
    message(FATAL_ERROR "${NAME} has more than ${count} sources. Convert it ahead of the build, and "
      "use add_subdirectory.")
  endif()
endfunction()

fill(shared add_library ${SHARED})
fill(tuned _onnxconv_compile_model ${TUNED})
