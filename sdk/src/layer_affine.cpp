// Scales and shifts of whole channels, which fold into a layer's weights and bias.
#include <algorithm>
#include <cmath>

#include "onnxconv/internal/fusing.hpp"

namespace onnxconv::sdk {
namespace {

using Numbers = std::vector<double>;

// A huge factor could overflow in the weights, where it would not in the sums.
constexpr double largest_scale = 1e9;
constexpr double largest_shift = 1e30;
// Adding a larger number drops the low bits of the sums, which a model may do to round them.
constexpr double largest_addend = 4096;

// False for a NaN.
bool is_below(const Numbers& numbers, double limit) {
  return std::all_of(numbers.begin(), numbers.end(), [&](double x) { return std::abs(x) < limit; });
}

Numbers for_each_channel(Value constant, size_t channels) {
  const std::optional<Numbers> numbers = constant.numbers();
  if (numbers && numbers->size() == 1) return Numbers(channels, numbers->front());
  return numbers && numbers->size() == channels ? *numbers : Numbers();
}

// One op as `x * scale + shift`. An empty list stands for ones or zeros.
struct Step {
  Numbers scale{};
  Numbers shift{};
  Value added{};
};

std::optional<Step> normalization_step(const Node& node, Value x, size_t channels) {
  const bool inference =
      node.opset() < 7 ? node.get<bool>("is_test", false) : !node.get<bool>("training_mode", false);
  if (!inference || node.input(0) != x || node.outputs().size() != 1) return std::nullopt;
  std::vector<Numbers> lists;
  for (size_t i = 1; i <= 4; ++i) {
    const Value list = node.input(i);
    if (!list.is_constant() || list.rank() != 1 || list.size() != static_cast<int64_t>(channels)) {
      return std::nullopt;
    }
    lists.push_back(for_each_channel(list, channels));
  }
  const double epsilon = node.get<float>("epsilon", 1e-5F);
  Step step{.scale = lists[0], .shift = lists[1], .added = node.input(2)};
  for (size_t c = 0; c < channels; ++c) {
    step.scale[c] /= std::sqrt(lists[3][c] + epsilon);
    step.shift[c] -= lists[2][c] * step.scale[c];
  }
  return step;
}

std::optional<Step> arithmetic_step(const Node& node, Value x, int64_t axis, size_t channels) {
  const bool x_first = node.input(0) == x;
  const Value constant = node.input(x_first ? 1 : 0);
  // Before opset 7, attributes decide how the operands line up.
  if (node.opset() < 7 || !is_per_channel(constant, x, axis)) return std::nullopt;
  Numbers numbers = for_each_channel(constant, channels);
  if ((node.is("Add") || node.is("Sub")) && !is_below(numbers, largest_addend)) return std::nullopt;
  if (node.is("Add")) return Step{.shift = numbers, .added = constant};
  if (node.is("Mul")) return Step{.scale = numbers};
  if (node.is("Sub") && !x_first) return Step{Numbers(channels, -1), numbers, constant};
  for (double& number : numbers) {
    number = node.is("Sub") ? -number : 1 / number;
  }
  if (node.is("Sub")) return Step{.shift = numbers, .added = constant};
  return x_first ? std::optional(Step{.scale = numbers}) : std::nullopt;
}

std::optional<Step> step_of(const Node& node, Value x, int64_t axis, size_t channels) {
  if (node.is("BatchNormalization")) {
    const bool on_channels = axis == 1 || (axis == -1 && x.rank() == 2);
    return on_channels ? normalization_step(node, x, channels) : std::nullopt;
  }
  const bool arithmetic = node.is("Add") || node.is("Sub") || node.is("Mul") || node.is("Div");
  return arithmetic ? arithmetic_step(node, x, axis, channels) : std::nullopt;
}

// `x * scale + shift`, with one scale and one shift for each channel.
struct ChannelAffine {
  Numbers scale;
  Numbers shift;
  bool scaled = false;
  // The first constant that was added, if any was.
  Value bias_source = {};

  // False, and unchanged, if the numbers would grow too large.
  bool append(const Step& step) {
    ChannelAffine next = *this;
    for (size_t c = 0; c < step.scale.size(); ++c) {
      next.scale[c] *= step.scale[c];
      next.shift[c] *= step.scale[c];
    }
    for (size_t c = 0; c < step.shift.size(); ++c) {
      next.shift[c] += step.shift[c];
    }
    if (!is_below(next.scale, largest_scale) || !is_below(next.shift, largest_shift)) return false;
    next.scaled = scaled || !step.scale.empty();
    if (!bias_source) next.bias_source = step.added;
    *this = std::move(next);
    return true;
  }
};

// A convolution's bias is a plain list, whatever its axis.
bool is_bias(const LayerSums& sums) {
  const Value addend = sums.addend;
  return is_per_channel(addend, sums.value, sums.axis) ||
         (addend.is_constant() && addend.rank() == 1 && addend.size() == sums.channels);
}

}  // namespace

bool is_per_channel(Value value, Value target, int64_t axis) {
  if (!value.is_constant() || value.element() != Element::float32) return false;
  const int rank = value.rank().value_or(0);
  // A target of unknown rank has at least the axis in question.
  const int target_rank = target.rank().value_or(axis == -1 ? 1 : 0);
  const int64_t from_end = axis < 0 ? axis : axis - target_rank;
  if (rank > target_rank) return false;
  if (value.size() == 1) return true;
  return rank >= -from_end && value.dim(from_end) == value.size() &&
         value.size() == target.dim(axis);
}

FoldedSums::FoldedSums(const LayerSums& sums) : end(sums.value) {
  // One number is compared by value, so products with equal weights and factors can share them.
  if (sums.alpha != 1) scales = constant(Element::float64, {}, {sums.alpha});
  if (end.is_exact() || (sums.addend && !is_bias(sums))) {
    (end.is_exact() ? late_addend : addend) = sums.addend;
    return;
  }
  const auto channels = static_cast<size_t>(sums.channels);
  ChannelAffine affine{Numbers(channels, sums.alpha), Numbers(channels, 0), false, sums.addend};
  const Numbers given = sums.addend ? for_each_channel(sums.addend, channels) : Numbers();
  for (size_t c = 0; c < given.size(); ++c) {
    affine.shift[c] += sums.beta * given[c];
  }
  while (end.has_one_user() && !end.is_exact()) {
    const Node user = end.users().front();
    const std::optional<Step> step = step_of(user, end, sums.axis, channels);
    if (!step || (!step->scale.empty() && !sums.scalable) || !affine.append(*step)) break;
    end = user.output();
  }
  const Int64s shape{sums.channels};
  if (affine.scaled) scales = constant(Element::float64, shape, affine.scale, sums.scalable);
  if (affine.bias_source)
    bias = constant(Element::float32, shape, affine.shift, affine.bias_source);
}

void absorb_bias(Rewriter& layer) {
  // This keeps numbers for each channel, and nothing in the file bounds a declared count.
  constexpr int64_t most_channels = 1 << 24;
  const Value y = layer.output();
  const std::optional<int64_t> channels = y.dim(-1).constant();
  const LayerFunctions functions = LayerFunctions::of(layer);
  if (!channels || *channels > most_channels || !functions.clamp.empty() || functions.activation) {
    return;
  }
  const FoldedSums folded({.value = y, .channels = *channels, .addend = layer.input(bias_input)});
  if (folded.end == y) return;
  Values inputs = layer.inputs();
  inputs.resize(std::max(inputs.size(), bias_input + 1));
  inputs[bias_input] = folded.bias;
  layer.replace(folded.end, layer.copy(layer, inputs).front());
}

}  // namespace onnxconv::sdk
