# The native part of the Python package. One build serves every CPython from 3.10, since the package
# nanobind-backend holds all that depends on the version.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind 3 CONFIG REQUIRED)

nanobind_add_module(_native BACKEND_MODULE nanobind_backend NOMINSIZE NB_SUPPRESS_WARNINGS
  libraries.cpp module.cpp values.cpp)
target_link_libraries(_native PRIVATE ${CMAKE_DL_LIBS})
target_include_directories(_native PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/include)
target_include_directories(_native SYSTEM PRIVATE ${Python_NumPy_INCLUDE_DIRS})
set_target_properties(_native PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${_onnxconv_build_prefix}/lib/onnxconv)
