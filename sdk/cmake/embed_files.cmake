# Writes OUTPUT, which defines the oc_kernel array SYMBOL_files and its length SYMBOL_file_count.
set(entries "")
foreach(file IN LISTS FILES)
  cmake_path(GET file FILENAME name)
  file(READ ${file} text)
  file(SIZE ${file} size)
  string(APPEND entries "{\"${name}\", {R\"embedded(${text})embedded\", ${size}}},\n")
endforeach()
list(LENGTH FILES count)
file(WRITE ${OUTPUT} "#include \"onnxconv/abi.h\"
extern const oc_kernel ${SYMBOL}_files[] = {\n${entries}{}};
extern const size_t ${SYMBOL}_file_count = ${count};\n")
