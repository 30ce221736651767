// The ONNX values that are not tensors. An optional value is a std::optional, and a tensor of
// strings has std::string elements.
// Each generated folder has a copy of this file, which #pragma once would take for another.
#ifndef ONNXCONV_RUNTIME_CONTAINERS_HPP
#define ONNXCONV_RUNTIME_CONTAINERS_HPP

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

/// Tensors of one element type and any shapes.
template <class T>
using Sequence = std::vector<View<T>>;

template <class Key, class T>
using Map = std::map<Key, T>;

/// One map for each row of a batch, as classifiers return.
template <class Key, class T>
using MapSequence = std::vector<Map<Key, T>>;

/// The same value, with no tensor in it that borrows from an input or from the weights, or that
/// keeps much other memory alive.
template <class T>
View<T> detach(Context& ctx, View<T> view) {
  if (view.is_snug()) return view;
  return ctx.own(std::move(view));
}

template <class Key, class T>
Map<Key, T> detach([[maybe_unused]] Context& ctx, Map<Key, T> map) {
  return map;
}

template <class T>
std::vector<T> detach(Context& ctx, std::vector<T> sequence) {
  for (T& item : sequence) {
    item = detach(ctx, std::move(item));
  }
  return sequence;
}

template <class T>
std::optional<T> detach(Context& ctx, std::optional<T> optional) {
  if (!optional) return optional;
  return detach(ctx, std::move(*optional));
}

}  // namespace onnxconv

#endif
