// The operands of each op of the standard, in each opset. They come from signatures.json and not
// from the ONNX library, which may be older than the files that users have.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace onnxconv::core {

struct Formal {
  std::string name;
  /// Whether it may be left out, and whether it stands for all further inputs.
  bool optional;
  bool variadic;
  /// Inputs of one group have one element type. It is empty if this one is in none.
  std::string group;
  /// As schemas write them: seq(tensor(float)).
  const std::set<std::string>* types;
};

struct Signature {
  int64_t since;
  size_t most_outputs;
  std::vector<Formal> inputs;
};

/// The last opset of the default domain whose ops are known.
int64_t newest_opset();

/// Null if the standard has no such op in that opset.
const Signature* find_signature(std::string_view op, int64_t opset = INT64_MAX);

}  // namespace onnxconv::core
