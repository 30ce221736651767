// Models in float16 or bfloat16. Their matrices stay 16 bits wide, but what flows between the
// layers is float32: processors calculate in that, and the other plugins' fusions apply to it.
#include "onnxconv/plugin.hpp"

#include <algorithm>
#include <string_view>

#include "onnxconv/sdk/narrow_layer.hpp"
#include "onnxconv/sdk/permutation.hpp"

using namespace onnxconv::sdk;

namespace {

constexpr const char* layer_op = "onnxconv::HalfLinear";
// A constant with more elements than this is a table or a matrix, and is never widened.
constexpr int64_t most_widened = 16384;

bool is_half(Value value) {
  return value && (value.element() == Element::float16 || value.element() == Element::bfloat16);
}

struct Narrow {
  using Config = Element;

  static Config extract_config(const Node& node) { return node.get<Element>("to"); }

  static void infer_types(const Config& to, Inference& node) {
    node.set_output(0, to, node.input(0).shape());
  }

  static void emit(const Config& to, Emitter& code) {
    include_kernel("cast.hpp");
    code.call(templated("cast", to), code.input(0));
  }
};

// A layer on weights [outputs / 16][inputs][16].
struct HalfLinear {
  struct Config {
    int64_t outputs;
    Epilogue epilogue;
  };

  static Config extract_config(const Node& node) {
    return {node.get<int64_t>("outputs"), Epilogue::of(node)};
  }

  static void infer_types(const Config& config, Inference& node) {
    MaybeDims shape = node.input(0).shape();
    if (shape) shape->back() = config.outputs;
    Epilogue::infer(node, shape);
  }

  static void emit(const Config& config, Emitter& code) {
    Options options;
    if (config.outputs % panel_width != 0) options.add("outputs", config.outputs);
    config.epilogue.add_options(code, options);
    include_kernel("half_linear.hpp");
    code.call("half_linear", code.input(0), code.input(1), options);
  }

  static Dim flops(const Config&, const Node& node) {
    return 2 * node.output().size() * node.input(1).dim(1);
  }
};

Value pack(Value weights, bool transposed) {
  const int64_t inputs = *weights.dim(transposed ? 1 : 0).constant();
  const int64_t outputs = *weights.dim(transposed ? 0 : 1).constant();
  const Int64s shape{(outputs + panel_width - 1) / panel_width, inputs, panel_width};
  const NewConstant<std::byte> packed = new_constant(weights.element(), shape, weights);
  const uint16_t* from = weights.data<uint16_t>().data();
  auto* to = reinterpret_cast<uint16_t*>(packed.data.data());
  for (int64_t first = 0; first < outputs; first += panel_width) {
    for (int64_t k = 0; k < inputs; ++k, to += panel_width) {
      for (int64_t j = first; j < std::min(first + panel_width, outputs); ++j) {
        to[j - first] = from[transposed ? j * inputs + k : k * outputs + j];
      }
    }
  }
  return packed.value;
}

bool is_plain_product(const Node& node) {
  if (!node.is("Gemm")) return node.is("MatMul");
  return node.get<float>("alpha", 1) == 1 && node.get<float>("beta", 1) == 1 &&
         !node.get<bool>("transA", false);
}

// All the products with one matrix share its packed copy.
void pack_weights(Rewriter& node) {
  const Value b = node.input(1);
  // The transposes of the largest constants are not folded.
  const Value original =
      permutation_of(b.producer()) == Int64s{1, 0} ? b.producer().input(0) : Value();
  Value weights = original ? original : b;
  if (weights.producer().is("Cast") && weights.element() == Element::float32) {
    weights = weights.producer().input(0);
  }
  if (!is_half(weights) || !weights.is_constant() || b.rank() != 2 || b.size() == 0) return;
  const bool transpose_b = node.get<bool>("transB", false);
  Value packed;
  for (const Node& product : b.users()) {
    if (!is_plain_product(product) || product.input(0) == b || product.input(2) == b ||
        product.get<bool>("transB", false) != transpose_b) {
      continue;
    }
    if (!packed) packed = pack(weights, transpose_b != static_cast<bool>(original));
    const Attributes outputs{{"outputs", *b.dim(transpose_b ? 0 : 1).constant()}};
    Value y = node.add(layer_op, {widened(node, product.input(0)), packed}, outputs, product);
    if (product.input(2)) y = node.add("Add", {y, widened(node, product.input(2))}, {}, product);
    node.replace(product.output(), narrowed(node, y, b.element()));
  }
}

bool is_large_constant(Value value) {
  return value.is_constant() && value.size().constant() > most_widened;
}

// Whether float32 is at hand, or the value is where a model's calculation starts.
bool invites_widening(Value value) {
  const Node producer = value.producer();
  return is_half(value) && (producer.is(narrow_op) ||
                            (producer.is("Gather") && is_large_constant(producer.input(0))));
}

// Whether the op means the same with float32 in place of every 16-bit operand and result.
bool can_widen(const Node& node) {
  constexpr std::string_view ops =
      " Abs Add Attention Clip Cos Div Einsum Equal Erf Exp Expand Flatten Gather Gelu Gemm"
      " Greater HardSigmoid HardSwish Identity LayerNormalization LeakyRelu Less Log LogSoftmax"
      " MatMul Max Min Mul Neg Pow Reciprocal ReduceL2 ReduceMax ReduceMean ReduceSum Relu"
      " Reshape RMSNormalization RotaryEmbedding Sigmoid Sin Slice Softmax Split Sqrt Squeeze"
      " Sub Sum Swish Tanh Transpose Unsqueeze Where ";
  const Values inputs = node.inputs();
  // A cache that grows by a little is better copied as it is.
  if (node.is("Concat")) return std::all_of(inputs.begin(), inputs.end(), invites_widening);
  if (node.is("Attention") && node.outputs().size() > 1) return false;
  return ops.find(" " + node.op() + " ") != std::string_view::npos;
}

void widen_node(Rewriter& node) {
  Values inputs = node.inputs();
  if (std::none_of(inputs.begin(), inputs.end(), invites_widening)) return;
  if (node.is("Cast")) {
    const bool undoes = node.output().element() == Element::float32;
    if (undoes && inputs[0].producer().is(narrow_op)) node.replace(widened(node, inputs[0]));
    return;
  }
  const auto stays_narrow = [](Value input) { return is_half(input) && is_large_constant(input); };
  if (!can_widen(node) || std::any_of(inputs.begin(), inputs.end(), stays_narrow)) return;
  for (Value& input : inputs) {
    if (is_half(input)) input = widened(node, input);
  }
  const Values outputs = node.outputs();
  const Values results = node.copy(node, inputs);
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!outputs[i]) continue;
    const bool narrows = is_half(outputs[i]);
    node.replace(outputs[i],
                 narrows ? narrowed(node, results[i], outputs[i].element()) : results[i]);
  }
}

}  // namespace

ONNXCONV_PLUGIN("half_weights", op<Narrow>(narrow_op, since(1)), op<HalfLinear>(layer_op, since(1)),
                rewrite("pack 16-bit MatMul weights", widening_stage, "MatMul", pack_weights),
                rewrite("pack 16-bit Gemm weights", widening_stage, "Gemm", pack_weights),
                rewrite("calculate in float32", widening_stage, any_op, widen_node),
                rewrite("HalfLinear bias", stage::lower, layer_op, absorb_bias),
                rewrite("HalfLinear epilogue", stage::epilogue, layer_op, absorb_epilogue));
