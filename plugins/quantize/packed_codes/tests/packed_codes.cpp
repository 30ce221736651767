#include <string>

#include "../kernels/gguf_formats.hpp"
#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Pack and Unpack follow the standard, in bits and in any radix") {
  Model(29, R"(g (uint8[a, b, c] x, int64 count)
               => (uint8[] bits, uint32[] words, uint8[] digits, uint8[] back, uint8[] again) {
                 bits = Pack<bits = 3>(x)
                 words = Pack<bits = 7, axis = 1, output_type = 12>(x)
                 digits = Pack<radix = 5, group_size = 3, axis = 1>(x)
                 back = Unpack<bits = 7, axis = 1>(words, count)
                 again = Unpack<radix = 5, group_size = 3, axis = 1>(digits, count)
               })")
      .given({"uint8[2, 23, 11] in [0, 4]", "int64 {23}"})
      .matches_reference()
      .given({"uint8[1, 1, 1] {3}", "int64 {1}"})
      .matches_reference()
      .given({"uint8[1, 2, 1] {3, 1}", "int64 {99}"})
      .fails("99");
}

// Random bytes give scales of any size, so it compares the signs and the logarithms.
TEST_CASE("DequantizePacked decodes every format of GGUF") {
  for (const auto& format : onnxconv::gguf::formats) {
    const std::string bytes = "uint8[" + std::to_string(16 * format.bytes) + "]";
    const std::string attributes = R"(format = "gguf:)" + std::string(format.name) +
                                   R"(", shape = [8, )" + std::to_string(2 * format.elements) + "]";
    Model(29, "g (" + bytes + R"( x) => (float[] size, bool[] negative) <float zero = {0}> {
                 y = DequantizePacked<)" +
                  attributes + R"(>(x)
                 magnitude = Abs(y)
                 size = Log(magnitude)
                 negative = Less(y, zero)
               })")
        .given({bytes + " in [0, 255]"})
        .matches_reference();
  }
}

TEST_CASE("DequantizePacked refuses bytes that do not suit their shape") {
  const auto model = [](const std::string& attributes) {
    return Model(29,
                 "g (uint8[18] x) => (float[] y) { y = DequantizePacked<" + attributes + ">(x) }");
  };
  model(R"(format = "gguf:q4_0", shape = [64])").refused("the bytes that it has");
  model(R"(format = "gguf:q4_0", shape = [4, 8])").refused("whole blocks of 32");
  model(R"(format = "gguf:q9", shape = [32])").refused("gguf:q9");
}
