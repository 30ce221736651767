// The three ways to write a quantized layer all become the same one, which at first gives floats:
// a float op on DequantizeLinears, a QLinear op, and an integer op whose sums are then scaled.
#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "filters.hpp"
#include "onnxconv/internal/convolution.hpp"
#include "onnxconv/internal/fusing.hpp"
#include "onnxconv/internal/products.hpp"

namespace int8 {
namespace {

bool is_convolution(const Node& node) {
  return node.is("Conv") || node.is("QLinearConv") || node.is("ConvInteger");
}

struct Product {
  Node node;
  Quantized x;
  Filters filters;
  Value integer_bias = {};
  Value bias = {};

  // Nothing unless the kernels can compute it.
  static std::optional<Product> of(const Node& node, const Quantized& x, const Quantized& weights) {
    if (!x.is_plain() || !weights.codes) return std::nullopt;
    const Int64s shape = constants(weights.codes.shape()).value_or(Int64s());
    Filters filters{.source = weights};
    if (is_convolution(node)) {
      if (shape.size() < 3 || shape.size() > 5 || !x.codes.rank()) return std::nullopt;
      filters.groups = Convolution::of(node).groups;
      filters.taps = std::accumulate(shape.begin() + 2, shape.end(), int64_t{1}, std::multiplies());
    } else {
      if (shape.size() != 2) return std::nullopt;
      filters.outputs_last = !node.get<bool>("transB", false);
    }
    filters.outputs = shape[filters.outputs_last ? 1 : 0];
    filters.inputs = shape[filters.outputs_last ? 0 : 1];
    return filters.suit_a_layer() ? std::optional(Product{node, x, filters}) : std::nullopt;
  }

  // Adds the layer, and gives its floats in ONNX's layout.
  Value add(Rewriter& graph) const {
    Values inputs(layer_input::output_scale);
    inputs[layer_input::x] = is_convolution(node) ? to_channels_last(graph, x.codes) : x.codes;
    inputs[layer_input::x_scale] = x.scale;
    inputs[layer_input::x_zero] = x.zero;
    inputs[layer_input::bias] = bias;
    inputs[layer_input::integer_bias] = integer_bias;
    filters.set_inputs(inputs);
    const Attribute depth{"inputs", filters.inputs};
    if (!is_convolution(node)) {
      const Attribute transposed{"transposed", int64_t{!filters.outputs_last}};
      return graph.add(linear_op, inputs, {depth, transposed}, node);
    }
    Convolution window = Convolution::of(node);
    const Int64s shape = *constants(filters.source.codes.shape());
    window.kernel.assign(shape.begin() + 2, shape.end());
    Attributes attributes = window.window_attributes();
    attributes.insert(attributes.end(), {depth, {"group", window.groups}});
    return to_channels_first(graph, graph.add(conv_op, inputs, attributes, node));
  }

  // Quantizers clip a bias whose scale is tiny to the ends of int32, where any sum would wrap.
  bool leaves_room_for_sums(Value codes) const {
    const int64_t room = INT32_MAX - filters.taps * filters.inputs * 255 * 255;
    const std::optional<Int64s> all = codes.ints();
    return all && std::all_of(all->begin(), all->end(),
                              [&](int64_t code) { return std::abs(code) <= room; });
  }

  // Whether a bias counts in the same steps as the sums do.
  bool counts_like_sums(const Quantized& term) const {
    const auto is_zero = [](double number) { return number == 0; };
    if (!term.codes || term.codes.element() != Element::int32 || term.codes.rank() != 1 ||
        term.codes.size() != filters.outputs) {
      return false;
    }
    if (!leaves_room_for_sums(term.codes)) return false;
    const auto zeros = term.zero ? term.zero.numbers() : std::vector<double>();
    if (!zeros || !std::all_of(zeros->begin(), zeros->end(), is_zero)) return false;
    const Node product = term.scale.producer();
    if (product.is("Mul")) return product.inputs() == Values{x.scale, filters.source.scale};
    const std::optional<std::vector<double>> found = term.scale.numbers();
    const std::vector<double> scales = *filters.source.scale.numbers();
    if (!found || !x.scale.number()) return false;
    for (size_t i = 0; i < std::max(found->size(), scales.size()); ++i) {
      const double expected = *x.scale.number() * scales[i % scales.size()];
      if (!(std::abs((*found)[i % found->size()] / expected - 1) < 1e-6)) return false;
    }
    return true;
  }
};

void lower_dequantized(Rewriter& node) {
  if (!GemmAttributes::of(node).plain() || node.output().is_exact()) return;
  const Quantized weights = Quantized::behind(node.input(1));
  std::optional<Product> product = Product::of(node, Quantized::behind(node.input(0)), weights);
  if (!product) return;
  const size_t output_axis = product->filters.outputs_last ? 1 : 0;
  if (weights.scale.size() != 1 &&
      normalize_axis(weights.axis, static_cast<size_t>(*weights.codes.rank())) != output_axis) {
    return;
  }
  Value term = node.input(2);
  if (const Quantized bias = Quantized::behind(term); product->counts_like_sums(bias)) {
    product->integer_bias = bias.codes;
    term = {};
  } else if (node.is("Conv")) {
    std::swap(product->bias, term);
  }
  const Value y = product->add(node);
  node.replace(term ? node.add("Add", {y, gemm_addend(node, node)}) : y);
}

void lower_qlinear(Rewriter& node) {
  const auto operand = [&](size_t i) {
    return Quantized{node.input(i), node.input(i + 1), node.input(i + 2)};
  };
  const Quantized weights = operand(3);
  const Quantized output{node.output(), node.input(6), node.input(7)};
  if (!output.is_ordered() || weights.scale.rank() > 1 || weights.zero.rank() > 1) return;
  std::optional<Product> product = Product::of(node, operand(0), weights);
  if (!product) return;
  product->integer_bias = node.input(8);
  node.replace(quantize_like(node, product->add(node), output));
}

// Splits what multiplies the sums into the input's scale and the weights' constant ones.
bool split_factor(Value factor, Value sums, int64_t axis, Quantized& x, Quantized& weights) {
  const auto is_single = [&](Value value) {
    return value.size() == 1 && value.rank() && value.rank() <= sums.rank().value_or(1);
  };
  const Node product = factor.producer();
  for (size_t i = 0; product.is("Mul") && i < 2; ++i) {
    x.scale = product.input(i);
    weights.scale = product.input(1 - i);
    if (is_single(x.scale) && is_per_channel(weights.scale, sums, axis)) return true;
  }
  x.scale = weights.scale = constant(Element::float32, {}, {1});
  (factor.is_constant() ? weights.scale : x.scale) = factor;
  return is_single(factor) || is_per_channel(factor, sums, axis);
}

void lower_scaled_sums(Rewriter& node) {
  for (size_t side = 0; side < 2 && node.output().element() == Element::float32; ++side) {
    const Value sums = node.input(side);
    const Node integer = sums.producer().input(0).producer();
    if (!sums.producer().is("Cast") || !sums.has_one_user() ||
        !(integer.is("MatMulInteger") || integer.is("ConvInteger")) ||
        integer.input(3).rank() > 1) {
      continue;
    }
    Quantized x{integer.input(0), {}, integer.input(2)};
    Quantized weights{integer.input(1), {}, integer.input(3)};
    const int64_t axis = is_convolution(integer) ? 1 : -1;
    if (!split_factor(node.input(1 - side), sums, axis, x, weights)) continue;
    if (const std::optional<Product> product = Product::of(integer, x, weights)) {
      return node.replace(product->add(node));
    }
  }
}

}  // namespace

Entries lowering_entries() {
  Entries entries = rewrite("lower_scaled_sums", stage::lower_integers, "Mul", lower_scaled_sums);
  for (const char* name : {"Conv", "MatMul", "Gemm"}) {
    entries += rewrite("lower_dequantized_layer", stage::lower_integers, name, lower_dequantized);
  }
  for (const char* name : {"QLinearConv", "QLinearMatMul"}) {
    entries += rewrite("lower_qlinear", stage::lower_integers, name, lower_qlinear);
  }
  return entries;
}

}  // namespace int8
