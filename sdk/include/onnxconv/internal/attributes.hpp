// For ops that are made of other ops, or that count heads.
#pragma once

#include <string>

#include "onnxconv/sdk/rewriter.hpp"

namespace onnxconv::sdk {

/// Hands on an attribute, if the node has it.
template <class T>
void forward(const Node& node, const std::string& name, Attributes& to,
             const std::string& prefix = "") {
  if (const std::optional<T> value = node.find<T>(prefix + name)) to.emplace_back(name, *value);
}

/// The same for all the attributes of a convolution.
inline Attributes convolution_attributes(const Node& node) {
  Attributes window;
  for (const char* name : {"kernel_shape", "strides", "pads", "dilations"}) {
    forward<Int64s>(node, name, window);
  }
  forward<std::string>(node, "auto_pad", window);
  forward<int64_t>(node, "group", window);
  return window;
}

/// An attribute that counts something, such as heads. It must be there if there is no fallback.
inline int64_t positive_count(const Node& node, const char* name, int64_t fallback = 0) {
  const auto count = fallback > 0 ? node.get<int64_t>(name, fallback) : node.get<int64_t>(name);
  require(count > 0 && count < INT32_MAX, name, " is ", count, ", but must be positive");
  return count;
}

/// Refuses an attribute that is there with another value than its default.
inline void require_default(const Node& node, const char* name, int64_t usual = 0) {
  require(node.get<int64_t>(name, usual) == usual, name, " is not supported");
}

}  // namespace onnxconv::sdk
