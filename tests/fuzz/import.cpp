// Bytes as a model's file, in protobuf and in ONNX text.
#include "core/import/importer.hpp"
#include "tests/fuzz/support.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace onnxconv;
  for (const char* name : {"model.onnx", "model.onnxtxt"}) {
    fuzz::allow_refusal([&] {
      core::Model model;
      core::Importer(model, fuzz::as_file(fuzz::as_text(data, size), name)).import_main({});
    });
  }
  return 0;
}
