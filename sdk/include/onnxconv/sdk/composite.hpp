// Ops that are made of other ops. They need no kernel, and every rewrite works on their parts.
#pragma once

#include "onnxconv/sdk/registration.hpp"

namespace onnxconv::sdk {
namespace detail {

template <Values (*Compose)(Rewriter&), size_t MostInputs>
struct Composite {
  using Config = Values;

  // Composing here lets the function read the attributes that it needs as it goes.
  static Config extract_config(const Node& node) {
    require_inputs(node, MostInputs);
    Rewriter graph(node.handle());
    return Compose(graph);
  }

  static void infer_types(const Config& results, Inference& node) {
    for (size_t i = 0; i < results.size(); ++i) {
      if (!node.output(i) || !results[i]) continue;
      node.set_output(i, results[i].type());
      Rewriter(node.handle()).replace(node.output(i), results[i]);
    }
  }
};

}  // namespace detail

/// Registers an op by a function that adds the nodes which compute it, and gives their results in
/// the order of its outputs. It runs during inference, with and without -O0. A node with more than
/// `MostInputs` inputs is refused.
template <Values (*Compose)(Rewriter&), size_t MostInputs = SIZE_MAX>
Entries composite(const char* name, Opsets opsets) {
  return op<detail::Composite<Compose, MostInputs>>(name, opsets);
}

/// A scalar with the element type of `like`.
inline Value number_like(Value like, double number) {
  return constant(like.element(), {}, {number});
}

/// The size of an axis, as int64[1].
inline Value axis_size(Rewriter& graph, Value x, int64_t axis) {
  return graph.add("Shape", {x}, {{"start", axis}, {"end", axis == -1 ? INT64_MAX : axis + 1}});
}

/// The numbers from 0 up to the only element of `count`.
inline Value count_up(Rewriter& graph, Value count) {
  const Value limit = graph.add("Squeeze", {count});
  return graph.add("Range", {number_like(count, 0), limit, number_like(count, 1)});
}

inline Value cast(Rewriter& graph, Value x, Element to) {
  return graph.add("Cast", {x}, {{"to", static_cast<int64_t>(to)}});
}

/// The part of x from `start` up to `end` along one axis.
inline Value slice_along(Rewriter& graph, Value x, int64_t axis, Value start, Value end) {
  return graph.add("Slice", {x, start, end, constant({axis})});
}

/// x plus a term that may be absent.
inline Value plus_optional(Rewriter& graph, Value x, Value term) {
  return term ? graph.add("Add", {x, term}) : x;
}

}  // namespace onnxconv::sdk
