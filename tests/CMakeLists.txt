# The tests that belong to no plugin. Each file of end_to_end/ is one test, with its name as label.
file(GLOB files CONFIGURE_DEPENDS end_to_end/test_*.py)
foreach(file IN LISTS files)
  string(REGEX REPLACE ".*/test_(.*)\\.py" "\\1" name ${file})
  add_test(NAME ${name}
    COMMAND Python3::Interpreter -m pytest -q -p no:cacheprovider ${file}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES
    LABELS ${name}
    ENVIRONMENT ONNXCONV=$<TARGET_FILE:onnxconv>)
endforeach()

add_subdirectory(faulty_plugin)
add_subdirectory(fuzz)
