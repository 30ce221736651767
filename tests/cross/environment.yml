# The compiler for WebAssembly. `./dev cross` creates it on first use.
name: onnxconv-wasm
channels:
  - conda-forge
  - nodefaults
dependencies:
  - emscripten=4
