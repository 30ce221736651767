/* Takes the constructors of a build's global variables away from the loader, which would run them on
   any processor. They run only if the build is chosen. */
SECTIONS {
  .data.rel.ro.onnxconv_initializers 0 : ALIGN(8) {
    onnxconv_initializers = .;
    *(.init_array)
    QUAD(0)
  }
}
