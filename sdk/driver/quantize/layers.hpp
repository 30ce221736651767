// The model's weights, and the nodes that read each.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sdk/driver/quantize/float_model.hpp"

namespace onnxconv::driver::quantize {

/// The input of some layers, and the windows of it that they multiply. A matrix has no kernel, and
/// takes its channels along the last axis.
struct Source {
  std::string name;
  int64_t channels = 0;
  int64_t groups = 1;
  Shape kernel = {};
  Shape dilations = {};
  /// Before each axis, and then after each.
  Shape pads = {};

  int64_t taps() const;
  bool is_padded() const;
  bool operator==(const Source&) const = default;
};

enum class Kind : uint8_t {
  matrix,
  filters,
  table,
  /// An operand that is only stored narrow, such as an LSTM's.
  operand
};

/// A node that reads a layer's weights.
struct Use {
  Kind kind;
  const onnx::NodeProto* node;
  /// The last of the nodes after it that its weights and its bias stand for, or itself.
  const onnx::NodeProto* last;
  int operand = 1;
  bool in_body = false;
  /// Empty if it has none.
  std::vector<float> bias = {};
  /// Whether its third input is no such list, and so is still added.
  bool keeps_addend = false;

  bool multiplies() const { return kind == Kind::matrix || kind == Kind::filters; }
  const std::string& input() const { return node->input(kind == Kind::table ? 1 : 0); }
};

struct Layer {
  std::vector<Use> uses;
  /// The file's weights, which are [outer][outputs][depth / outer].
  const float* data = nullptr;
  Shape shape = {};
  int64_t outer = 1;
  int64_t outputs = 0;
  int64_t depth = 0;
  /// What each output's weights are multiplied by. Empty for ones.
  std::vector<float> factors = {};
  /// The positions of the input for each of the result.
  int64_t stride = 1;
  /// Absent if the input cannot be watched, as in a body.
  std::optional<size_t> source = {};

  const std::string& name() const { return uses.front().node->name(); }
  Kind kind() const { return uses.front().kind; }
  bool is_shared() const { return uses.size() > 1; }
  int64_t taps() const;
  /// Whether the kernels multiply its bytes as integers.
  bool suits_integers(const Source& input) const;
};

struct Network {
  std::vector<Layer> layers;
  std::vector<Source> sources;
  /// For each source, the layer whose kernel can round it on the way out.
  std::vector<std::optional<size_t>> producers;
  /// The nodes with large weights that are no layers.
  std::vector<Result::Layer> others;
};

/// The result points into the model.
Network find_layers(const FloatModel& model);

}  // namespace onnxconv::driver::quantize
