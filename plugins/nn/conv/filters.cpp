#include "filters.hpp"

#include "onnxconv/sdk/layer.hpp"

using namespace onnxconv::sdk;

namespace {

Int64s around(Int64s front, const Int64s& middle, const Int64s& back) {
  front.insert(front.end(), middle.begin(), middle.end());
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

}  // namespace

int64_t Filters::joined() const {
  int64_t count = depthwise() ? 1 : std::max<int64_t>(panel_width / (outputs / groups), 1);
  while (groups % count != 0) {
    --count;
  }
  return count;
}

Value Filters::pack(const std::vector<double>& scale) const {
  const int64_t joined = this->joined();
  const int64_t group_outputs = outputs / groups;
  const int64_t width = joined * group_outputs;
  const int64_t depth = joined * group_inputs;
  const int64_t panels = onnxconv::ceil_div(width, panel_width);
  const Int64s shape = depthwise()
                           ? around({}, kernel, {outputs})
                           : around({groups / joined, panels}, kernel, {depth, panel_width});
  const NewConstant<float> packed = new_constant<float>(shape, weights);

  const std::span<const float> all = weights.data<float>();
  const int64_t taps = std::ssize(all) / (outputs * group_inputs);
  const int64_t tap_step = depthwise() ? outputs : depth * panel_width;
  const float* from = all.data();
  for (int64_t output = 0; output < outputs; ++output) {
    const int64_t column = output % width;
    const int64_t panel = output / width * panels + column / panel_width;
    const int64_t first_input = column / group_outputs * group_inputs;
    const int64_t start = (panel * taps * depth + first_input) * panel_width + column % panel_width;
    for (int64_t input = 0; input < group_inputs; ++input) {
      float* to = packed.data.data() + (depthwise() ? output : start + input * panel_width);
      for (int64_t tap = 0; tap < taps; ++tap) {
        to[tap * tap_step] = static_cast<float>(*from++ * scale[static_cast<size_t>(output)]);
      }
    }
  }
  return packed.value;
}

Value Filters::add_packing(Rewriter& graph) const {
  const auto reshape = [&](Value value, const Int64s& shape) {
    return graph.add("Reshape", {value, constant(shape)});
  };
  const auto transpose = [&](Value value, const Int64s& order) {
    return graph.add("Transpose", {value}, {{"perm", order}});
  };
  if (depthwise()) {
    return reshape(transpose(reshape(weights, {outputs, -1}), {1, 0}),
                   around({}, kernel, {outputs}));
  }
  const int64_t panels = onnxconv::ceil_div(outputs / groups, panel_width);
  const int64_t missing = panels * panel_width - outputs / groups;
  Value padded = reshape(weights, {groups, outputs / groups, -1});
  if (missing > 0) padded = graph.add("Pad", {padded, constant(Int64s{0, 0, 0, 0, missing, 0})});
  const Value split = reshape(padded, {groups * panels, panel_width, group_inputs, -1});
  return reshape(transpose(split, {0, 3, 2, 1}),
                 around({groups, panels}, kernel, {group_inputs, panel_width}));
}
