// A product with a constant matrix becomes a Linear, whose weights are packed for the matrix
// kernel.
#include "linear.hpp"

#include "onnxconv/internal/packed_linear.hpp"
#include "onnxconv/internal/permutation.hpp"

namespace {

using namespace onnxconv::sdk;

constexpr std::string_view linear_kernel = "linear";

// A constant matrix, as a product reads it.
struct Weights {
  Value value;
  bool transposed;

  int64_t inputs() const { return value.dim(transposed ? 1 : 0).constant().value_or(0); }
  int64_t outputs() const { return value.dim(transposed ? 0 : 1).constant().value_or(0); }

  Value pack(const std::vector<double>& scale) const {
    const int64_t depth = inputs();
    const int64_t columns = outputs();
    const int64_t panels = onnxconv::ceil_div(columns, panel_width);
    const NewConstant<float> packed = new_constant<float>({panels, depth, panel_width}, value);
    const float* from = value.data<float>().data();
    for (int64_t first = 0; first < columns; first += panel_width) {
      for (int64_t k = 0; k < depth; ++k) {
        float* to = packed.data.data() + first * depth + k * panel_width;
        for (int64_t j = first; j < std::min(first + panel_width, columns); ++j) {
          const float weight = from[transposed ? j * depth + k : k * columns + j];
          *to++ = static_cast<float>(weight * scale[static_cast<size_t>(j)]);
        }
      }
    }
    return packed.value;
  }
};

// The products, among the users of `weights`, that can share one packed copy of them with `first`.
std::vector<Node> products_like(const Node& first, Value weights) {
  const GemmAttributes wanted = GemmAttributes::of(first);
  std::vector<Node> products;
  for (const Node& user : weights.users()) {
    if (!(user.is("MatMul") || user.is("Gemm")) || user.input(1) != weights) continue;
    const GemmAttributes found = GemmAttributes::of(user);
    const bool alike = found.alpha == wanted.alpha && found.transpose_b == wanted.transpose_b;
    // A Gemm with beta needs a constant C to carry it.
    const bool carries_beta =
        found.beta == 1 || !user.input(2) || is_per_channel(user.input(2), user.output(), -1);
    const bool scales = found.alpha != 1 || (found.beta != 1 && user.input(2));
    if (scales && user.output().is_exact()) continue;
    if (alike && carries_beta && user.input(0) != weights && user.input(2) != weights) {
      products.push_back(user);
    }
  }
  return products;
}

// Replaces one product. `packed` is made on first use.
void lower(Rewriter& graph, const Node& product, const Weights& weights, bool may_scale,
           Value& packed) {
  const GemmAttributes gemm = GemmAttributes::of(product);
  const Value c = gemm.beta == 0 ? Value() : product.input(2);
  const bool exact = product.output().is_exact();
  const bool c_is_bias = !c || (!exact && is_per_channel(c, product.output(), -1));
  ChannelAffine affine(product.output(), weights.outputs());
  std::fill(affine.scale.begin(), affine.scale.end(), gemm.alpha);
  if (c_is_bias) {
    affine.add(c, gemm.beta);
    affine.extend(-1, may_scale);
  }
  if (!packed) packed = weights.pack(affine.scale);
  Value x = product.input(0);
  if (gemm.transpose_a) x = graph.add("Transpose", {x}, {{"perm", Int64s{1, 0}}}, product);
  const Value addend = c_is_bias ? Value() : gemm_addend(graph, product);
  const Values inputs{x, packed, affine.bias(), exact ? Value() : addend};
  const Value y = graph.add(linear_op, inputs, {{"outputs", weights.outputs()}}, product);
  graph.replace(affine.end, exact && addend ? graph.add("Add", {y, addend}, {}, product) : y);
}

void pack_weights(Rewriter& node) {
  const Value b = node.input(1);
  // The transposes of the largest constants are not folded.
  const Value original = before_swap(b);
  const Weights weights{original ? original : b,
                        GemmAttributes::of(node).transpose_b != static_cast<bool>(original)};
  if (!weights.value.is_constant() || b.element() != Element::float32 || b.rank() != 2 ||
      b.size() == 0) {
    return;
  }
  const std::vector<Node> products = products_like(node, b);
  Value packed;
  for (const Node& product : products) {
    lower(node, product, weights, weights.value.has_one_user() && b.has_one_user(), packed);
  }
}

// Gemm takes only matrices, so exporters flatten before it and restore the shape after it. Without
// those reshapes, the layer meets its residual and its activation.
void drop_reshapes(Rewriter& layer) {
  const Node before = layer.input(0).producer();
  if (!(before.is("Reshape") || before.is("Flatten")) || !layer.output().has_one_user()) return;
  const Node after = layer.output().users().front();
  if (!after.is("Reshape") || layer.input(3)) return;
  MaybeDims shape = before.input(0).shape();
  if (!shape || shape->empty() || shape->back() != layer.input(1).dim(1)) return;
  shape->back() = layer.get<int64_t>("outputs");
  if (shape != after.output().shape()) return;
  layer.replace(after.output(),
                layer.copy(layer, {before.input(0), layer.input(1), layer.input(2)}).front());
}

}  // namespace

Entries linear_entries() {
  return {op<PackedLinear<linear_kernel>>(linear_op, since(1)),
          rewrite("lower_linear", stage::lower, "MatMul", pack_weights),
          rewrite("lower_linear", stage::lower, "Gemm", pack_weights),
          rewrite("drop_linear_reshapes", stage::layout, linear_op, drop_reshapes),
          rewrite("linear_epilogue", stage::epilogue, linear_op, absorb_epilogue)};
}
