// Ops that ONNX Runtime keeps for old files: experiments that the standard dropped, and its own
// forms of ops that the standard took up later.
#include "onnxconv/plugin.hpp"

#include "onnxconv/internal/attributes.hpp"
#include "onnxconv/internal/convolution.hpp"
#include "onnxconv/sdk/composite.hpp"

namespace {

using namespace onnxconv::sdk;

Value times(Rewriter& node, Value x, float factor) {
  return node.add("Mul", {x, number_like(x, factor)});
}

Values scale(Rewriter& node) {
  return {times(node, required_input(node, 0), node.get<float>("scale", 1))};
}

Values affine(Rewriter& node) {
  const Value y = times(node, required_input(node, 0), node.get<float>("alpha", 1));
  return {node.add("Add", {y, number_like(y, node.get<float>("beta", 0))})};
}

Values image_scaler(Rewriter& node) {
  const Value y = scale(node).front();
  require_rank(y, 4, 4);
  const auto bias = node.get<std::vector<float>>("bias", {});
  if (bias.empty()) return {y};
  unify(y.dim(1), std::ssize(bias), "the channels and the biases");
  return {node.add(
      "Add", {y, constant(y.element(), {std::ssize(bias), 1, 1}, {bias.begin(), bias.end()})})};
}

// alpha * f(beta * x)
Values scaled_function(Rewriter& node) {
  const Value x = times(node, required_input(node, 0), node.get<float>("beta"));
  const Value y = node.add(node.is("ScaledTanh") ? "Tanh" : "Softplus", {x});
  return {times(node, y, node.get<float>("alpha"))};
}

Values crop(Rewriter& node) {
  const Value x = required_input(node, 0);
  require_rank(x, 4, 4);
  const Int64s border = window_list(node, "border", 0);
  const Int64s size = window_list(node, "scale", 0);
  require(border.size() == 4 && (size.empty() || size.size() == 2),
          "it needs a border of four numbers, and perhaps a scale of two");
  const Value starts = constant({border[1], border[0]});
  const Value whole = node.add("Shape", {x}, {{"start", 2}});
  const Value ends = size.empty() ? node.add("Sub", {whole, constant({border[3], border[2]})})
                                  : node.add("Add", {starts, constant(size)});
  return {node.add("Slice", {x, starts, ends, constant({2, 3})})};
}

Values mean_variance_normalization(Rewriter& node) {
  const Value x = required_input(node, 0);
  require_rank(x, 4, 4);
  const Int64s axes =
      node.get<bool>("across_channels", false) ? Int64s{0, 1, 2, 3} : Int64s{0, 2, 3};
  if (node.get<bool>("normalize_variance", true)) {
    return {node.add("MeanVarianceNormalization", {x}, {{"axes", axes}})};
  }
  return {node.add("Sub", {x, node.add("ReduceMean", {x, constant(axes)})})};
}

Values dynamic_slice(Rewriter& node) { return {node.add("Slice", node.inputs())}; }

Values gather_nd(Rewriter& node) { return {node.add("GatherND", node.inputs())}; }

Values expand_dims(Rewriter& node) {
  const Value axis = cast(node, required_input(node, 1), Element::int64);
  return {node.add("Unsqueeze", {node.input(0), node.add("Reshape", {axis, constant({1})})})};
}

Values trilu(Rewriter& node) {
  return {node.add("Trilu", node.inputs(), {{"upper", node.get<int64_t>("upper", 1)}})};
}

Values range(Rewriter& node) {
  const Value start = required_input(node, 0);
  const auto scalar = [&](Value x) { return node.add("Squeeze", {x}); };
  const Value step = node.input(2) ? node.input(2) : number_like(start, 1);
  return {node.add("Range", {scalar(start), scalar(required_input(node, 1)), scalar(step)})};
}

Values grid_sample(Rewriter& node) {
  const std::string mode = node.choice("mode", {"bilinear", "nearest", "bicubic"});
  Attributes attributes{{"mode", mode.starts_with("bi") ? mode.substr(2) : mode}};
  forward<int64_t>(node, "align_corners", attributes);
  forward<std::string>(node, "padding_mode", attributes);
  return {node.add("GridSample", node.inputs(), attributes)};
}

}  // namespace

ONNXCONV_PLUGIN("retired", composite<scale, 1>("Scale", since(1)),
                composite<affine, 1>("Affine", since(1)),
                composite<image_scaler, 1>("ImageScaler", since(1)),
                composite<scaled_function, 1>("ScaledTanh", since(1)),
                composite<scaled_function, 1>("ParametricSoftplus", since(1)),
                composite<crop, 1>("Crop", since(1)),
                composite<mean_variance_normalization, 1>("MeanVarianceNormalization",
                                                          between(1, 8)),
                composite<dynamic_slice, 4>("DynamicSlice", since(1)),
                composite<gather_nd, 2>("com.microsoft::GatherND", since(1)),
                composite<expand_dims, 2>("com.microsoft::ExpandDims", since(1)),
                composite<trilu, 2>("com.microsoft::Trilu", since(1)),
                composite<range, 3>("com.microsoft::Range", since(1)),
                composite<grid_sample, 2>("com.microsoft::GridSample", since(1)));
