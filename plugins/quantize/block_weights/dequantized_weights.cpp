// A product of floats with a DequantizeLinear of constant weights is a MatMulNBits, and so never
// needs them as floats.
#include <algorithm>

#include "entries.hpp"
#include "onnxconv/internal/products.hpp"
#include "onnxconv/kernels/block_packing.hpp"
#include "onnxconv/sdk/composite.hpp"

namespace {

using namespace onnxconv::sdk;
using onnxconv::BlockPacking;

int64_t bits_of(Element element) {
  if (element == Element::int8 || element == Element::uint8) return 8;
  return element == Element::int4 || element == Element::uint4 ? 4 : 0;
}

// Where a constant has its entry for an output, and for an input or a block.
struct Steps {
  int64_t output = 0;
  int64_t input = 0;

  static Steps of_matrix(Value matrix, bool transposed) {
    const int64_t row = *matrix.dim(1).constant();
    return transposed ? Steps{row, 1} : Steps{1, row};
  }
};

// `count` codes for each output, in rows of `row_bytes`. Signed codes are raised to lose the sign.
Value rows_of_codes(Value source, Steps steps, const BlockPacking& packing, int64_t count,
                    int64_t row_bytes) {
  const auto rows = new_constant<uint8_t>({packing.outputs, row_bytes}, source);
  const bool is_signed = source.element() == Element::int8 || source.element() == Element::int4;
  const int flip = is_signed ? 1 << (packing.bits - 1) : 0;
  const uint8_t* from = source.data<uint8_t>().data();
  for (int64_t output = 0; output < packing.outputs; ++output) {
    uint8_t* row = rows.data.data() + output * row_bytes;
    for (int64_t i = 0; i < count; ++i) {
      const int code = from[output * steps.output + i * steps.input] & ((1 << packing.bits) - 1);
      row[i * packing.bits / 8] |= (code ^ flip) << (i * packing.bits % 8);
    }
  }
  return rows.value;
}

Value rows_of_scales(Value source, Steps steps, const BlockPacking& packing) {
  const std::vector<double> from = *source.numbers();
  std::vector<double> rows;
  for (int64_t output = 0; output < packing.outputs; ++output) {
    for (int64_t block = 0; block < packing.blocks(); ++block) {
      rows.push_back(from[static_cast<size_t>(output * steps.output + block * steps.input)]);
    }
  }
  return constant(source.element(), {packing.outputs, packing.blocks()}, rows, source);
}

// How the scales lie, if they go by outputs or by blocks of inputs. Sets the size of a block.
std::optional<Steps> scale_steps(const Node& dequantize, bool transposed, BlockPacking& packing) {
  const Value scales = dequantize.input(1);
  packing.block_size = 16 * onnxconv::ceil_div(packing.inputs, 16);
  if (scales.size() == 1) return Steps{};
  const bool along_inputs =
      (normalize_axis(dequantize.get<int64_t>("axis", 1), 2) == 1) == transposed;
  const auto block_size = dequantize.get<int64_t>("block_size", 0);
  if (block_size == 0) return along_inputs ? std::nullopt : std::optional(Steps{1, 0});
  if (!along_inputs || block_size % 16 != 0) return std::nullopt;
  packing.block_size = std::min(block_size, packing.block_size);
  return Steps::of_matrix(scales, transposed);
}

void keep_weights_quantized(Rewriter& node) {
  const Node dequantize = node.input(1).producer();
  const Value codes = dequantize.input(0);
  const Value scales = dequantize.input(1);
  if (!dequantize.is("DequantizeLinear") || !codes.is_constant() || codes.rank() != 2 ||
      codes.size() == 0 || bits_of(codes.element()) == 0 || !scales.is_constant() ||
      scales.element() != node.output().element() ||
      (dequantize.input(2) && !dequantize.input(2).is_constant()) ||
      !GemmAttributes::of(node).plain()) {
    return;
  }
  const bool transposed = node.get<bool>("transB", false);
  BlockPacking packing{*codes.dim(transposed ? 1 : 0).constant(),
                       *codes.dim(transposed ? 0 : 1).constant(), bits_of(codes.element())};
  const std::optional<Steps> steps = scale_steps(dequantize, transposed, packing);
  if (!steps) return;

  // MatMulNBits takes the middle code for zero, which suits only signed codes.
  Value zeros = dequantize.input(2);
  Steps zero_steps = *steps;
  if (!zeros && (codes.element() == Element::uint8 || codes.element() == Element::uint4)) {
    zeros = constant(Element::uint8, {}, {0}, scales);
    zero_steps = {};
  }
  const Values inputs{node.input(0),
                      rows_of_codes(codes, Steps::of_matrix(codes, transposed), packing,
                                    packing.inputs, packing.code_bytes() / packing.outputs),
                      rows_of_scales(scales, *steps, packing),
                      zeros ? rows_of_codes(zeros, zero_steps, packing, packing.blocks(),
                                            packing.zero_bytes() / packing.outputs)
                            : Value()};
  const Value y = node.add(matmul_op, inputs,
                           {{"K", packing.inputs},
                            {"N", packing.outputs},
                            {"bits", packing.bits},
                            {"block_size", packing.block_size}});
  node.replace(plus_optional(node, y, gemm_addend(node, node)));
}

}  // namespace

Entries dequantized_weights_entries() {
  return {rewrite("keep_weights_quantized", stage::lower_weights, "MatMul", keep_weights_quantized),
          rewrite("keep_weights_quantized", stage::lower_weights, "Gemm", keep_weights_quantized)};
}
