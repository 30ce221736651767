# Each folder GROUP/NAME is a built-in plugin.
set(_onnxconv_built_in ON)
file(GLOB plugins CONFIGURE_DEPENDS */*/CMakeLists.txt)
foreach(plugin IN LISTS plugins)
  cmake_path(GET plugin PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
