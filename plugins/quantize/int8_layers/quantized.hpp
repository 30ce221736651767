// What the plugin's source files share.
#pragma once

#include "onnxconv/plugin.hpp"

namespace int8 {

using namespace onnxconv::sdk;

inline constexpr const char* linear_op = "onnxconv::QuantizedLinear";
inline constexpr const char* conv_op = "onnxconv::QuantizedConv";
/// Its inputs are the result's scale and zero point, and then codes, scale and zero of each
/// operand.
inline constexpr const char* elementwise_op = "onnxconv::QuantizedElementwise";

/// Its inputs are x, the scale, the zero point, and a factor and a shift for each channel.
inline constexpr const char* quantize_channels_op = "onnxconv::QuantizeChannels";

/// The inputs of the two layers. With an output scale, they give codes in place of floats. The
/// weights' codes are the file's. Their zero points are int8, for which a uint8 code counts 128
/// less.
namespace layer_input {
enum : uint8_t {
  x,
  codes,
  bias,
  residual,
  x_scale,
  x_zero,
  scales,
  zeros,
  sums,
  integer_bias,
  output_scale,
  output_zero,
  output_factors,
  output_shifts,
  count
};
}

inline bool is_byte(Value value) {
  return value && (value.element() == Element::uint8 || value.element() == Element::int8);
}

/// Codes that stand for (codes - zero) * scale. The zero point may be absent.
struct Quantized {
  Value codes;
  Value scale;
  Value zero;
  /// Along which the scale varies, if there are several.
  int64_t axis = 1;

  /// Of the DequantizeLinear that gives `value` as float32, without blocks. Otherwise all absent.
  static Quantized behind(Value value);
  /// Of a QuantizeLinear's result, if it calculates in float32. Otherwise all absent.
  static Quantized made_by(const Node& quantize);

  /// Whether it has 8 bits, one scale and one zero point.
  bool is_plain() const {
    return is_byte(codes) && scale.element() == Element::float32 && scale.size() == 1 &&
           (!zero || zero.size() == 1);
  }
  /// Whether it is plain, and its scale is known to be positive and finite.
  bool is_ordered() const;
  /// Whether both are ordered, and their codes mean the same.
  bool same_meaning(const Quantized& other) const;

  /// `{codes, scale, zero}` for a kernel, or only the last two if there are no codes.
  Code code() const;
};

/// Adds a QuantizeLinear that gives codes with the type and the meaning of `like`.
Value quantize_like(Rewriter& graph, Value x, const Quantized& like);

/// A ChannelQuantization, from the inputs that start with its scale.
Code output_code(const Node& node, size_t first);

Entries channel_entries();
Entries layer_entries();
Entries lowering_entries();
Entries movement_entries();
Entries elementwise_entries();
Entries table_entries();
Entries pooling_entries();

}  // namespace int8
