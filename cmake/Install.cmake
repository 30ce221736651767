# A tree that can be moved and that needs only the system's C library, and a package of that tree.
# The folders are fixed, since the command and the CMake package find the rest by relative paths.
include(CMakePackageConfigHelpers)

# CMake would otherwise make room for a new search path with empty entries, which stand for the
# current folder. relocate.cmake takes out the folders of this machine.
set(search_path BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON INSTALL_RPATH)
set_target_properties(onnxconv PROPERTIES ${search_path} $ORIGIN/../lib/onnxconv)
install(TARGETS onnxconv RUNTIME_DEPENDENCY_SET libraries DESTINATION bin)
install(TARGETS ${_onnxconv_plugins} DESTINATION lib/onnxconv/plugins)
set(driver onnxconv_driver onnxconv_converter)
set_target_properties(${driver} PROPERTIES ${search_path} $ORIGIN/onnxconv)
install(TARGETS ${driver} RUNTIME_DEPENDENCY_SET libraries DESTINATION lib)
install(FILES cmake/tools.json DESTINATION lib/onnxconv)

if(ONNXCONV_PYTHON_MODULE)
  install(TARGETS _native DESTINATION lib/onnxconv)
endif()

get_target_property(eigen Eigen3::Eigen INTERFACE_INCLUDE_DIRECTORIES)
install(DIRECTORY ${eigen}/Eigen ${eigen}/unsupported DESTINATION share/onnxconv/eigen3)

file(GLOB kernels CONFIGURE_DEPENDS plugins/*/*/kernels/*)
install(DIRECTORY sdk/include/onnxconv DESTINATION include)
install(FILES ${ONNXCONV_RUNTIME_FILES} DESTINATION include/onnxconv/runtime)
install(FILES ${ONNXCONV_SHARED_KERNELS} ${kernels} DESTINATION include/onnxconv/kernels)
install(DIRECTORY sdk/src/ DESTINATION share/onnxconv/sdk)
install(DIRECTORY apps/python/ DESTINATION share/onnxconv/python
  REGEX "/(build|tests|__pycache__|[^/]*\\.egg-info)$" EXCLUDE)
install(DIRECTORY docs/ DESTINATION share/doc/onnxconv
  USE_SOURCE_PERMISSIONS REGEX "/(build|__pycache__)$" EXCLUDE)
install(FILES README.md CHANGELOG.md environment.yml DESTINATION share/doc/onnxconv)
install(SCRIPT cmake/relink_manual.cmake)

if(ONNXCONV_TESTS)
  set_target_properties(onnxconv_testing PROPERTIES ${search_path} $ORIGIN/onnxconv)
  install(TARGETS onnxconv_testing RUNTIME_DEPENDENCY_SET libraries DESTINATION lib)
  install(IMPORTED_RUNTIME_ARTIFACTS Catch2::Catch2 DESTINATION lib/onnxconv)
  get_target_property(headers Catch2::Catch2 INTERFACE_INCLUDE_DIRECTORIES)
  install(DIRECTORY ${headers}/catch2 DESTINATION share/onnxconv/catch2)
endif()

# The shared libraries that are not the system's come along. A plugin finds them loaded already.
install(CODE "if(POLICY CMP0207)\n  cmake_policy(SET CMP0207 NEW)\nendif()")
install(RUNTIME_DEPENDENCY_SET libraries DESTINATION lib/onnxconv
  POST_EXCLUDE_REGEXES "^(/usr)?/lib(64)?/")
install(SCRIPT cmake/relocate.cmake)

# conda keeps the licences of its packages in its cache. These are the packages that come along.
foreach(package IN ITEMS bzip2 catch2 eigen fmt libabseil libboost libgcc libonnx libprotobuf
                         libstdcxx libzip libzlib openssl)
  file(GLOB records ${eigen}/../../conda-meta/${package}-[0-9]*.json)
  foreach(record IN LISTS records)
    file(STRINGS ${record} line REGEX "\"extracted_package_dir\":")
    string(REGEX REPLACE ".*: *\"(.*)\".*" "\\1" folder "${line}")
    install(DIRECTORY ${folder}/info/licenses/ ${folder}/share/licenses/ OPTIONAL
      DESTINATION share/doc/onnxconv/licenses/${package})
  endforeach()
endforeach()

get_target_property(runtime_sources onnxconv_runtime SOURCES)
configure_file(sdk/cmake/onnxconvConfig.cmake.in onnxconvConfig.cmake @ONLY)
# A cross build for any processor uses the same package, since it only runs the command.
write_basic_package_version_file(onnxconvConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(DIRECTORY sdk/cmake/ DESTINATION lib/cmake/onnxconv PATTERN *.in EXCLUDE)
install(FILES
  ${PROJECT_BINARY_DIR}/onnxconvConfig.cmake ${PROJECT_BINARY_DIR}/onnxconvConfigVersion.cmake
  DESTINATION lib/cmake/onnxconv)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_SOURCE_GENERATOR "")
  set(CPACK_SYSTEM_NAME ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_STRIP_FILES ON)
  include(CPack)
endif()
