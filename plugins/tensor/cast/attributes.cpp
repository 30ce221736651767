// The attributes of the casts, and the widths of the types that they name.
#include <algorithm>
#include <array>

#include "entries.hpp"

using namespace onnxconv::sdk;
using onnxconv::PowerRounding;

// Opset 1 names the type, in the order of its number.
Element target_type(const Node& node) {
  if (node.is("CastLike")) return node.input(1).element();
  if (node.opset() >= 6) return to_element(node.get<int64_t>("to"));
  constexpr std::array<std::string_view, 13> names{
      "FLOAT",  "UINT8", "INT8",    "UINT16", "INT16",  "INT32", "INT64",
      "STRING", "BOOL",  "FLOAT16", "DOUBLE", "UINT32", "UINT64"};
  const auto name = node.get<std::string>("to");
  const auto* found = std::find(names.begin(), names.end(), name);
  require(found != names.end(), "the attribute to is ", name, ", which names no element type");
  return to_element(found - names.begin() + 1);
}

onnxconv::CastOptions cast_options(const Node& node) {
  const std::string mode = node.choice("round_mode", {"up", "down", "nearest"});
  onnxconv::CastOptions options{.saturate = node.get<bool>("saturate", true)};
  if (mode == "down") options.round_mode = PowerRounding::down;
  if (mode == "nearest") options.round_mode = PowerRounding::nearest;
  return options;
}

const char* name_of(PowerRounding mode) {
  if (mode == PowerRounding::up) return "up";
  return mode == PowerRounding::down ? "down" : "nearest";
}

int bit_width(Element element) {
  using enum Element;
  if (element == int2 || element == uint2) return 2;
  if (element == int4 || element == uint4 || element == float4e2m1) return 4;
  if (element == float6e2m3 || element == float6e3m2) return 6;
  return 8 * static_cast<int>(element_size(element));
}
