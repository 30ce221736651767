file(GLOB sources CONFIGURE_DEPENDS *.cpp commands/*.cpp)
add_executable(onnxconv ${sources})
add_executable(onnxconv::onnxconv ALIAS onnxconv)
target_link_libraries(onnxconv PRIVATE onnxconv_quantizer libzip::zip)
set_target_properties(onnxconv PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${_onnxconv_build_prefix}/bin)
set_source_files_properties(main.cpp PROPERTIES
  COMPILE_DEFINITIONS ONNXCONV_VERSION="${PROJECT_VERSION}")

file(GLOB template CONFIGURE_DEPENDS ../sdk/template/*)
_onnxconv_embed(onnxconv onnxconv_template ${template})

if(ONNXCONV_PYTHON_MODULE)
  add_subdirectory(binding)
endif()

if(_onnxconv_own_tests)
  add_test(NAME command
    COMMAND Python3::Interpreter -m pytest -q -p no:cacheprovider apps/tests
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(command PROPERTIES
    LABELS command
    ENVIRONMENT ONNXCONV=$<TARGET_FILE:onnxconv>)
endif()
