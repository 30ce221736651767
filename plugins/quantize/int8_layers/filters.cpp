#include "filters.hpp"

#include <algorithm>

#include "onnxconv/kernels/panels.hpp"
#include "onnxconv/sdk/weights.hpp"

namespace int8 {
namespace {

// Beyond this many terms, sums of products of bytes could overflow.
constexpr int64_t most_terms = 32768;

}  // namespace

bool Filters::suit_a_layer() const {
  const auto by_output = [&](Value list) {
    return list.is_constant() && (list.size() == 1 || list.size() == outputs);
  };
  const bool full_panels =
      groups == 1 || depthwise() || outputs / groups % onnxconv::panel_width == 0;
  return is_byte(source.codes) && source.codes.is_constant() && source.codes.size() != 0 &&
         by_output(source.scale) && source.scale.element() == Element::float32 &&
         (!source.zero || by_output(source.zero)) && full_panels && inputs * taps <= most_terms;
}

void Filters::set_inputs(Values& layer) const {
  const int flip = source.codes.element() == Element::uint8 ? 128 : 0;
  Int64s zeros = source.zero ? *source.zero.ints() : Int64s{0};
  for (int64_t& zero : zeros) {
    zero -= flip;
  }
  std::vector<int32_t> sums;
  for (size_t output = 0; output < static_cast<size_t>(outputs); ++output) {
    sums.push_back(static_cast<int32_t>(-inputs * taps * zeros[output % zeros.size()]));
  }
  const uint8_t* from = source.codes.data<uint8_t>().data();
  for (int64_t input = 0; input < (outputs_last ? inputs : 1); ++input) {
    for (int32_t& sum : sums) {
      for (int64_t k = 0; k < (outputs_last ? 1 : inputs * taps); ++k) {
        sum += static_cast<int8_t>(*from++ ^ flip);
      }
    }
  }
  layer[layer_input::codes] = source.codes;
  layer[layer_input::scales] = source.scale;
  layer[layer_input::sums] = new_weight(source.codes.name() + "_sums", {outputs}, sums);
  if (std::any_of(zeros.begin(), zeros.end(), [](int64_t zero) { return zero != 0; })) {
    layer[layer_input::zeros] =
        constant(Element::int8, {std::ssize(zeros)}, {zeros.begin(), zeros.end()},
                 source.zero ? source.zero : source.codes);
  }
}

}  // namespace int8
