#include "packing.hpp"

#include <algorithm>

#include "onnxconv/sdk/layer.hpp"
#include "onnxconv/sdk/weights.hpp"

namespace int8 {
namespace {

// Beyond this many terms, sums of products of bytes could overflow.
constexpr int64_t most_terms = 32768;

Int64s packed_shape(const Filters& filters) {
  if (filters.depthwise()) return {filters.taps, filters.outputs};
  return {filters.groups, onnxconv::ceil_div(filters.outputs / filters.groups, panel_width),
          filters.taps / filters.taps_in_run, onnxconv::ceil_div(filters.run_length(), 4),
          4 * panel_width};
}

// Where the first weight of an output's tap goes, if its run starts there.
int64_t run_start(const Filters& filters, const Int64s& shape, int64_t output, int64_t run) {
  if (filters.depthwise()) return run * filters.outputs + output;
  const int64_t group_outputs = filters.outputs / filters.groups;
  const int64_t column = output % group_outputs;
  const int64_t panel = output / group_outputs * shape[1] + column / panel_width;
  return (panel * shape[2] + run) * shape[3] * shape[4] + column % panel_width * 4;
}

}  // namespace

bool Filters::can_pack() const {
  const auto by_output = [&](Value list) {
    return list.is_constant() && (list.size() == 1 || list.size() == outputs);
  };
  const bool full_panels = groups == 1 || depthwise() || outputs / groups % panel_width == 0;
  return is_byte(source.codes) && source.codes.is_constant() && source.codes.size() != 0 &&
         by_output(source.scale) && source.scale.element() == Element::float32 &&
         (!source.zero || by_output(source.zero)) && full_panels && inputs * taps <= most_terms;
}

void Filters::pack_into(Values& layer) const {
  const int flip = source.codes.element() == Element::uint8 ? 128 : 0;
  Int64s zeros = source.zero ? *source.zero.ints() : Int64s{0};
  for (int64_t& zero : zeros) {
    zero -= flip;
  }
  const Int64s shape = packed_shape(*this);
  const auto codes = new_constant<int8_t>(shape, source.codes);
  std::vector<int32_t> sums;
  const uint8_t* from = source.codes.data<uint8_t>().data();
  for (int64_t output = 0; output < outputs; ++output) {
    int64_t sum = -inputs * taps * zeros[static_cast<size_t>(output) % zeros.size()];
    for (int64_t tap = 0; tap < taps; ++tap) {
      int8_t* run = codes.data.data() + run_start(*this, shape, output, tap / taps_in_run);
      for (int64_t input = 0, k = tap % taps_in_run * inputs; input < inputs; ++input, ++k) {
        const int64_t index =
            outputs_last ? input * outputs + output : (output * inputs + input) * taps + tap;
        const auto code = static_cast<int8_t>(from[index] ^ flip);
        run[k / 4 * 4 * panel_width + k % 4] = code;
        sum += code;
      }
    }
    sums.push_back(static_cast<int32_t>(sum));
  }
  layer[layer_input::codes] = codes.value;
  layer[layer_input::scales] = source.scale;
  layer[layer_input::sums] = new_weight(source.codes.name() + "_sums", {outputs}, sums);
  if (std::any_of(zeros.begin(), zeros.end(), [](int64_t zero) { return zero != 0; })) {
    layer[layer_input::zeros] =
        constant(Element::int8, {std::ssize(zeros)}, {zeros.begin(), zeros.end()},
                 source.zero ? source.zero : source.codes);
  }
}

}  // namespace int8
