// The contents of an optional value.
#pragma once

#include <optional>
#include <utility>

#include "onnxconv/runtime/containers.hpp"

namespace onnxconv {

/// Fails if there is no element.
template <class T>
T optional_element(std::optional<T> optional) {
  if (!optional) fail("an optional value is empty, but its element is needed");
  return *std::move(optional);
}

}  // namespace onnxconv
