# Runs at installation, and points the manual's links to where their files lie in the installed tree.
block()
  set(manual "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/share/doc/onnxconv")
  cmake_path(ABSOLUTE_PATH manual)
  file(GLOB pages "${manual}/*.md")
  foreach(page IN LISTS pages)
    file(READ "${page}" text)
    string(REPLACE "](docs/" "](" text "${text}")
    string(REGEX REPLACE "\\]\\(\\.\\./(README.md|CHANGELOG.md|environment.yml)" "](\\1" text "${text}")
    string(REPLACE "](../sdk/include/" "](../../../include/" text "${text}")
    string(REGEX REPLACE "\\]\\(\\.\\./sdk/runtime/(vulkan/)?" "](../../../include/onnxconv/runtime/"
      text "${text}")
    string(REGEX REPLACE "\\]\\(\\.\\./(sdk/kernels|plugins/[^/]+/[^/]+)/[^/)]+/([^/)]+\\.([ch]pp|comp|glsl))\\)"
      "](../../../include/onnxconv/kernels/\\2)" text "${text}")
    # What only a checkout has is named, and not linked.
    string(REGEX REPLACE "\\[([^]]*)\\]\\(\\.\\./([a-z][^)]*)\\)" "\\1 (`\\2` in the source)" text "${text}")
    file(WRITE "${page}" "${text}")
  endforeach()
endblock()
