// A Vulkan device casts between all the types that its shaders compute with.
#include "entries.hpp"
#include "onnxconv/internal/narrow_layer.hpp"
#include "onnxconv/sdk/glsl.hpp"
#include "onnxconv/sdk/lowering.hpp"

using namespace onnxconv::sdk;

namespace {

bool supports(const Node& node) {
  return glsl_type(node.input(0).element()) != nullptr &&
         glsl_type(node.output().element()) != nullptr;
}

// The attributes concern only floats of 8 bits.
void emit(Emitter& code) {
  include_kernel("vulkan_cast.hpp");
  code.call(templated("cast", code.output().element()), code.input(0));
}

}  // namespace

Entries vulkan_entries() {
  Entries entries;
  for (const char* op : {"Cast", "CastLike", narrow_op, widen_op}) {
    entries += lowering("vulkan", op, {.supports = supports, .emit = emit});
  }
  return entries;
}
