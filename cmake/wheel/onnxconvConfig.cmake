# CMake finds this when the environment's bin is on the PATH. The package itself lies with Python's.
execute_process(COMMAND ${CMAKE_CURRENT_LIST_DIR}/../../../bin/onnxconv path cmake
  OUTPUT_VARIABLE _onnxconv_package OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
include(${_onnxconv_package}/onnxconvConfig.cmake)
unset(_onnxconv_package)
