// What is known of a sequence when converting.
#pragma once

#include <optional>

#include "onnxconv/sdk/node.hpp"

namespace onnxconv::sdk {

/// The tensors of a sequence that was put together in plain sight, as exporters do for lists.
inline std::optional<Values> known_tensors(Value sequence) {
  Values appended;
  Node origin = sequence.producer();
  while (origin.is("SequenceInsert") && !origin.input(2) && std::ssize(appended) < max_contents) {
    appended.push_back(origin.input(1));
    origin = origin.input(0).producer();
  }
  if (!origin.is("SequenceEmpty") && !origin.is("SequenceConstruct")) return std::nullopt;
  Values tensors = origin.inputs();
  tensors.insert(tensors.end(), appended.rbegin(), appended.rend());
  return tensors;
}

/// The number of those tensors, or unknown.
inline Dim known_length(Value sequence) {
  const std::optional<Values> tensors = known_tensors(sequence);
  return tensors ? Dim(std::ssize(*tensors)) : Dim();
}

}  // namespace onnxconv::sdk
