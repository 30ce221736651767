// Models through all the phases and the built-in plugins. mutator.cpp keeps them parseable.
#include "core/convert.hpp"
#include "sdk/driver/system/installation.hpp"
#include "tests/fuzz/support.hpp"

namespace {

using namespace onnxconv;

const core::Registry& registry() {
  static const core::Registry loaded = [] {
    core::Registry plugins;
    plugins.load_folder(driver::own_prefix() / "lib/onnxconv/plugins", true);
    return plugins;
  }();
  return loaded;
}

}  // namespace

// libFuzzer sees only the libraries that are loaded before it starts.
extern "C" int LLVMFuzzerInitialize(int*, char***) { return registry().ops().empty() ? 1 : 0; }

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  fuzz::allow_refusal([&] {
    const auto file = fuzz::as_file(fuzz::as_text(data, size), "model.onnx");
    core::Conversion(file, {}, registry()).generate();
  });
  return 0;
}
