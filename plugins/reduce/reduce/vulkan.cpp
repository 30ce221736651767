// A Vulkan device reduces floats in float32, and integers in int64.
#include "onnxconv/sdk/glsl.hpp"
#include "onnxconv/sdk/lowering.hpp"
#include "reduction.hpp"

using namespace onnxconv::sdk;

namespace {

bool supports(const Node& node) {
  const Element element = node.input(0).element();
  if (glsl_type(element) == nullptr || element == Element::uint64) return false;
  const bool needs_reals = node.is("ReduceL2") || node.op().starts_with("ReduceLog");
  return is_float(element) || !needs_reals;
}

}  // namespace

Entries vulkan_lowering(const char* op) {
  return lowering("vulkan", op, {.host_inputs = {1}, .supports = supports});
}
