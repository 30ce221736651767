// What a layer with weights can take over from the ops that follow it. A layer is a private op on
// float32 whose inputs are x, weights, a bias and a residual, the last two optional.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "onnxconv/kernels/panels.hpp"
#include "onnxconv/sdk/expression.hpp"
#include "onnxconv/sdk/inference.hpp"
#include "onnxconv/sdk/rewriter.hpp"

namespace onnxconv::sdk {

using onnxconv::panel_width;

/// `end = start * scale + shift`, with one scale and one shift for each channel.
struct ChannelAffine {
  std::vector<double> scale;
  std::vector<double> shift;
  Value end;
  /// The first constant that was added, if any was.
  Value bias_source;

  /// Changes nothing: `end` is `start`.
  ChannelAffine(Value start, int64_t channels);

  /// Adds a float32 constant, times `factor`, that holds one number or one for each channel.
  void add(Value bias, double factor = 1);
  /// Moves `end` past each BatchNormalization, and each Add, Sub, Mul and Div by a constant along
  /// `axis`, that is its only user. Stops before a change of scale unless `may_scale`, before
  /// numbers so large that the order of the steps would show, and at once if `end` is exact.
  void extend(int64_t axis, bool may_scale);
  /// The shifts as a constant. It is absent if nothing was added.
  Value bias() const;
};

/// Whether a value is a float32 constant that varies along `axis` of `target` at most, and that
/// leaves the shape of `target` as it is when they broadcast.
bool is_per_channel(Value value, Value target, int64_t axis);

/// A layer's last steps, in order: its bias, its residual, bounds, and any elementwise function.
struct Epilogue {
  /// The lower and the upper bound, or empty.
  std::vector<float> clamp;
  std::optional<Expression> activation;

  /// Reads the attributes. A node that is several layers tells theirs apart by a prefix.
  static Epilogue of(const Node& layer, const std::string& prefix = "");
  Attributes attributes(const std::string& prefix) const;
  /// Sets the layer's output type, given the shape of its sums.
  static void infer(Inference& layer, const MaybeDims& sums);
  /// Adds the options bias, residual, clamp and activation, in that order.
  void add_options(const Node& layer, Options& options) const;
  /// Adds only the last two.
  void add_functions(Options& options) const;
};

/// The rewrite, for stage::epilogue, by which a layer takes over a residual or an activation.
void absorb_epilogue(Rewriter& layer);

}  // namespace onnxconv::sdk
