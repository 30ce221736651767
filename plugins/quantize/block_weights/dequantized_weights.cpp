// A product of floats with a DequantizeLinear of constant weights is a MatMulNBits, and a Gather
// from one is a GatherBlockQuantized. So neither needs all the weights as floats.
#include <algorithm>

#include "entries.hpp"
#include "onnxconv/internal/narrow_layer.hpp"
#include "onnxconv/internal/permutation.hpp"
#include "onnxconv/internal/products.hpp"
#include "onnxconv/kernels/block_packing.hpp"
#include "onnxconv/sdk/composite.hpp"

namespace {

using namespace onnxconv::sdk;
using onnxconv::BlockPacking;

// With a row for each output.
Steps steps_of(Value matrices, bool transposed) {
  const int64_t height = *matrices.dim(-2).constant();
  const int64_t length = *matrices.dim(-1).constant();
  return transposed ? Steps{length, 1} : Steps{1, length, length, height * length};
}

// How the scales lie, if they go by outputs or by blocks of inputs. Sets the size of a block.
std::optional<Steps> scale_steps(const Node& dequantize, bool transposed, BlockPacking& packing) {
  const Value scales = dequantize.input(1);
  packing.block_size = 16 * onnxconv::ceil_div(packing.inputs, 16);
  const auto block_size = dequantize.get<int64_t>("block_size", 0);
  if (scales.size() == 1) return Steps{};
  const auto rank = static_cast<size_t>(*dequantize.input(0).rank());
  const size_t axis = normalize_axis(dequantize.get<int64_t>("axis", 1), rank);
  if (block_size == 0) {
    const bool along_outputs = axis == rank - (transposed ? 2 : 1);
    return along_outputs ? std::optional(Steps{1, 0, packing.outputs}) : std::nullopt;
  }
  if (axis != rank - (transposed ? 1 : 2) || block_size % 16 != 0) return std::nullopt;
  packing.block_size = std::min(block_size, packing.block_size);
  return steps_of(scales, transposed);
}

// Dequantized matrices as MatMulNBits takes them, one after another.
struct Rows {
  BlockPacking packing;
  Value codes;
  Value scales;
  Value zeros;

  // With `transposed`, the weights have a row for each output already.
  static std::optional<Rows> of(Value weights, bool transposed) {
    const Node dequantize = weights.producer();
    const Value codes = dequantize.input(0);
    const Value scales = dequantize.input(1);
    Value zeros = dequantize.input(2);
    if (!dequantize.is("DequantizeLinear") || !codes.is_constant() || codes.size() == 0 ||
        code_width(codes.element()) == 0 || !scales.is_constant() ||
        scales.element() != weights.element() || (zeros && !zeros.is_constant())) {
      return std::nullopt;
    }
    BlockPacking packing{*codes.dim(transposed ? -1 : -2).constant(),
                         *codes.dim(transposed ? -2 : -1).constant(), code_width(codes.element())};
    const std::optional<Steps> steps = scale_steps(dequantize, transposed, packing);
    if (!steps) return std::nullopt;

    // MatMulNBits takes the middle code for zero, which suits only signed codes.
    const Steps zero_steps = zeros ? *steps : Steps{};
    if (!zeros && !is_signed_code(codes.element()))
      zeros = constant(Element::uint8, {}, {0}, scales);
    const int64_t count = *codes.size().constant() / packing.inputs;
    const auto rows = [&](Value source, Steps from, int64_t length, int64_t bytes) {
      return rows_of_codes(source, from, length, packing.bits, {count, bytes / packing.outputs});
    };
    const std::vector<double> from = *scales.numbers();
    std::vector<double> numbers;
    for (int64_t row = 0; row < count; ++row) {
      for (int64_t block = 0; block < packing.blocks(); ++block) {
        numbers.push_back(from[static_cast<size_t>(steps->start(row) + block * steps->place)]);
      }
    }
    return Rows{packing,
                rows(codes, steps_of(codes, transposed), packing.inputs, packing.code_bytes()),
                constant(scales.element(), {count, packing.blocks()}, numbers, scales),
                zeros ? rows(zeros, zero_steps, packing.blocks(), packing.zero_bytes()) : Value()};
  }
};

// The nodes that read weights in the same way get the same rows, so that those are stored once.
template <class Test>
std::vector<Node> readers(Value weights, const Test& reads_alike) {
  std::vector<Node> found;
  for (const Node& user : weights.users()) {
    if (reads_alike(user) && std::ranges::count(found, user) == 0) found.push_back(user);
  }
  return found;
}

void keep_weights_quantized(Rewriter& node) {
  const Value weights = node.input(1);
  const bool transposed = node.get<bool>("transB", false);
  const auto reads_alike = [&](const Node& user) {
    return (user.is("MatMul") || user.is("Gemm")) && user.input(1) == weights &&
           user.input(0) != weights && GemmAttributes::of(user).plain() &&
           user.get<bool>("transB", false) == transposed;
  };
  if (weights.rank() != 2 || !reads_alike(node)) return;
  const Value original = before_swap(weights);
  const auto rows =
      Rows::of(original ? original : weights, transposed != static_cast<bool>(original));
  if (!rows) return;
  for (const Node& user : readers(weights, reads_alike)) {
    const Value y = node.add(matmul_op, {user.input(0), rows->codes, rows->scales, rows->zeros},
                             to_attributes(rows->packing), user);
    node.replace(user.output(), plus_optional(node, y, gemm_addend(node, user)));
  }
}

void keep_table_quantized(Rewriter& node) {
  const Value table = node.input(0);
  const auto reads_alike = [&](const Node& user) {
    return user.is("Gather") && user.get<int64_t>("axis", 0) % 2 == 0;
  };
  const auto rows = table.rank() == 2 && reads_alike(node) ? Rows::of(table, true) : std::nullopt;
  if (!rows) return;
  const BlockPacking& packing = rows->packing;
  for (const Node& user : readers(table, reads_alike)) {
    Value y = node.add(gather_op, {rows->codes, user.input(1), rows->scales, rows->zeros},
                       {{"bits", packing.bits}, {"block_size", packing.block_size}}, user);
    if (packing.inputs % packing.block_size != 0) {
      y = slice_along(node, y, -1, constant({0}), constant({packing.inputs}));
    }
    node.replace(user.output(), y);
  }
}

void keep_experts_quantized(Rewriter& node) {
  const bool transposed = node.get<bool>("transB", false);
  const Value weights = node.input(1);
  const int64_t outputs = weights.dim(transposed ? 1 : 2).constant().value_or(1);
  const auto rows =
      outputs % onnxconv::panel_width == 0 ? Rows::of(weights, transposed) : std::nullopt;
  if (!rows) return;
  Attributes attributes = to_attributes(rows->packing);
  attributes.emplace_back("int8", 0);
  const Values inputs{widened(node, node.input(0)), rows->codes,  node.input(2),
                      widened(node, node.input(3)), rows->scales, rows->zeros};
  const Value y = node.add(grouped_block_linear_op, inputs, attributes);
  node.replace(narrowed(node, y, weights.element()));
}

// A model of 16 bits cannot wait: its products are widened first.
template <void (*Keep)(Rewriter&)>
void if_half(Rewriter& node) {
  if (is_half(node.output())) Keep(node);
}

template <void (*Keep)(Rewriter&)>
Entries keeping(const char* name, const char* anchor) {
  return {rewrite(name, stage::widen, anchor, if_half<Keep>),
          rewrite(name, stage::lower_weights, anchor, Keep)};
}

}  // namespace

Value rows_of_codes(Value source, Steps steps, int64_t count, int64_t bits, const Int64s& shape) {
  const auto rows = new_constant<uint8_t>(shape, source);
  const int flip = is_signed_code(source.element()) ? 1 << (bits - 1) : 0;
  const uint8_t* const all = source.data<uint8_t>().data();
  for (int64_t row = 0; row * shape.back() < std::ssize(rows.data); ++row) {
    const uint8_t* from = all + steps.start(row);
    uint8_t* to = rows.data.data() + row * shape.back();
    for (int64_t i = 0; i < count; ++i) {
      const int code = from[i * steps.place] & ((1 << bits) - 1);
      to[i * bits / 8] |= (code ^ flip) << (i * bits % 8);
    }
  }
  return rows.value;
}

Entries dequantized_weights_entries() {
  return {keeping<keep_weights_quantized>("keep_weights_quantized", "MatMul"),
          keeping<keep_weights_quantized>("keep_weights_quantized", "Gemm"),
          keeping<keep_table_quantized>("keep_table_quantized", "Gather"),
          keeping<keep_experts_quantized>("keep_experts_quantized", "GroupedMatMul")};
}
