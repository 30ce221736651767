#include "onnxconv/internal/convolution.hpp"

#include <algorithm>
#include <numeric>

#include "onnxconv/sdk/shapes.hpp"

namespace onnxconv::sdk {
namespace {

Value rotate_axes(Rewriter& graph, Value x, bool forward) {
  Int64s order(static_cast<size_t>(x.rank().value_or(0)));
  require(order.size() > 1, "moving the channels needs a known rank of at least 2");
  std::iota(order.begin(), order.end(), 0);
  std::rotate(order.begin() + 1, forward ? order.begin() + 2 : order.end() - 1, order.end());
  return graph.add("Transpose", {x}, {{"perm", order}});
}

}  // namespace

Int64s window_list(const Node& node, const char* name, int64_t lowest) {
  // Small enough that no size calculation overflows.
  constexpr int64_t highest = int64_t{1} << 24;
  Int64s list = node.get<Int64s>(name, {});
  for (const int64_t entry : list) {
    require(entry >= lowest && entry <= highest, "the attribute ", name, " is ", list,
            ", but each entry must be from ", lowest, " to ", highest);
  }
  return list;
}

Convolution Convolution::of(const Node& node, bool auto_pad_wins) {
  Convolution result{
      .kernel = window_list(node, "kernel_shape", 1),
      .strides = window_list(node, "strides", 1),
      .pads = window_list(node, "pads", 0),
      .dilations = window_list(node, "dilations", 1),
      .auto_pad = node.choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER", ""}),
      .groups = node.get<int64_t>("group", 1)};
  require(result.groups > 0, "the attribute group is ", result.groups, ", but must be positive");
  require(result.pads.size() % 2 == 0, "the pads ", result.pads, " must come in pairs");
  if (result.auto_pad.empty()) result.auto_pad = "NOTSET";
  if (result.auto_pad != "NOTSET" && auto_pad_wins) result.pads.clear();
  if (result.auto_pad != "NOTSET") {
    require(std::count(result.pads.begin(), result.pads.end(), 0) == std::ssize(result.pads),
            "the pads ", result.pads, " contradict auto_pad ", result.auto_pad);
  }
  if (result.auto_pad == "VALID") result.auto_pad = "NOTSET";
  return result;
}

std::optional<size_t> Convolution::axes(Value x, Value weights) const {
  std::optional<size_t> count;
  const auto agree = [&](const char* source, size_t found) {
    if (found == 0) return;
    require(count.value_or(found) == found, "there are ", count.value_or(0), " spatial axes, but ",
            found, " according to the ", source);
    count = found;
  };
  require_rank(x, 3, 64);
  require_rank(weights, 3, 64);
  agree("input", static_cast<size_t>(x.rank().value_or(2) - 2));
  agree("weights", static_cast<size_t>(weights.rank().value_or(2) - 2));
  agree("kernel_shape", kernel.size());
  agree("strides", strides.size());
  agree("pads", pads.size() / 2);
  agree("dilations", dilations.size());
  return count;
}

int64_t Convolution::padding(size_t axis) const {
  return pads.empty() ? 0 : pads[axis] + pads[axis + pads.size() / 2];
}

Dim Convolution::kernel_size(size_t axis, Value weights) const {
  const Dim found = weights.dim(static_cast<int64_t>(axis) + 2);
  return kernel.empty() ? found : unify(kernel[axis], found, "kernel_shape and the weights' dims");
}

Dim Convolution::span(size_t axis, Value weights) const {
  return (kernel_size(axis, weights) - 1) * (dilations.empty() ? 1 : dilations[axis]) + 1;
}

Dim Convolution::output_size(size_t axis, Dim input, Value weights) const {
  const Dim window = span(axis, weights);
  if (auto_pad != "NOTSET") return ceil_div(input, stride(axis));
  const Dim padded = input + padding(axis);
  require(less(padded, window) != 1, "the window of ", window, " exceeds the padded input of ",
          padded);
  return floor_div(padded - window, stride(axis)) + 1;
}

void Convolution::add_window(Options& options) const {
  options.add_unless_all("strides", strides, 1).add_unless_all("pads", pads, 0);
  if (auto_pad == "SAME_UPPER") options.add("padding", "ConvPadding::same_upper");
  if (auto_pad == "SAME_LOWER") options.add("padding", "ConvPadding::same_lower");
  options.add_unless_all("dilations", dilations, 1);
}

Attributes Convolution::window_attributes() const {
  return {{"kernel_shape", kernel},
          {"strides", strides},
          {"pads", pads},
          {"dilations", dilations},
          {"auto_pad", auto_pad}};
}

Value to_channels_last(Rewriter& graph, Value x) { return rotate_axes(graph, x, true); }

Value to_channels_first(Rewriter& graph, Value x) { return rotate_axes(graph, x, false); }

}  // namespace onnxconv::sdk
