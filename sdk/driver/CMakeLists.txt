# Converting, building, running and comparing, for the command and the two libraries.
file(GLOB sources CONFIGURE_DEPENDS
  compile/*.cpp data/*.cpp options/*.cpp runner/*.cpp system/*.cpp trace/*.cpp verify/*.cpp)
add_library(onnxconv_driver_parts STATIC ${sources} harness/messages.cpp library/to_folder.cpp)
target_link_libraries(onnxconv_driver_parts PUBLIC onnxconv_core PRIVATE Boost::program_options)
target_compile_definitions(onnxconv_driver_parts PRIVATE BOOST_PROCESS_USE_STD_FS)

# Only the command quantizes.
file(GLOB sources CONFIGURE_DEPENDS quantize/*.cpp)
add_library(onnxconv_quantizer STATIC ${sources})
target_link_libraries(onnxconv_quantizer PUBLIC onnxconv_driver_parts PRIVATE Eigen3::Eigen)

# onnxconv::driver is the loader of the converter, which has all the dependencies.
function(_onnxconv_add_driver_library target type name)
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/library/${name}.map)
  add_library(${target} ${type} library/${name}.cpp)
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports})
  set_target_properties(${target} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${_onnxconv_build_prefix}/lib
    LINK_DEPENDS ${exports})
endfunction()

_onnxconv_add_driver_library(onnxconv_converter MODULE entry)
target_link_libraries(onnxconv_converter PRIVATE onnxconv_driver_parts)

_onnxconv_add_driver_library(onnxconv_driver SHARED loader)
add_library(onnxconv::driver ALIAS onnxconv_driver)
target_include_directories(onnxconv_driver PUBLIC ../include PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_features(onnxconv_driver PUBLIC cxx_std_20)
target_link_libraries(onnxconv_driver PRIVATE ${CMAKE_DL_LIBS})

# GCC sees an uninitialised member in Boost.JSON's conversions where there is none.
set_source_files_properties(runner/isolation.cpp PROPERTIES
  COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
_onnxconv_embed(onnxconv_driver_parts onnxconv_onnxruntime
  ${CMAKE_CURRENT_SOURCE_DIR}/trace/run_onnxruntime.py)

# The harness is compiled with each model: in the build folder, by the tools that were found here.
file(GLOB harness CONFIGURE_DEPENDS harness/*)
_onnxconv_embed(onnxconv_driver_parts onnxconv_harness ${harness})
_onnxconv_embed(onnxconv_driver_parts onnxconv_guard ${CMAKE_CURRENT_SOURCE_DIR}/guard/guard.hpp)
get_target_property(eigen Eigen3::Eigen INTERFACE_INCLUDE_DIRECTORIES)
get_target_property(headers Boost::headers INTERFACE_INCLUDE_DIRECTORIES)
cmake_path(GET headers PARENT_PATH libraries)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/lib/onnxconv/tools.json CONTENT [[{
  "compiler": "@CMAKE_CXX_COMPILER@",
  "eigen": "@eigen@",
  "libraries": "@libraries@",
  "python": "@Python3_EXECUTABLE@"
}
]] @ONLY ESCAPE_QUOTES)

if(_onnxconv_own_tests)
  add_library(harness_sources OBJECT EXCLUDE_FROM_ALL harness/main.cpp harness/timing.cpp)
  target_link_libraries(harness_sources PRIVATE onnxconv_core)
endif()
