// Packing and widening change places. The narrow filters are then packed when converting, and a
// call widens one layer's at a time.
#include "packed.hpp"

#include "onnxconv/internal/narrow_layer.hpp"
#include "onnxconv/internal/packing.hpp"
#include "onnxconv/sdk/lowering.hpp"

namespace {

using namespace onnxconv::sdk;
using onnxconv::ceil_div;
using onnxconv::Packing;

constexpr const char* widen_packed_op = "onnxconv::WidenPacked";

struct WidenPacked {
  struct Config {
    int64_t inputs;
    int64_t bits;
    int64_t block_size;
  };

  static Config extract_config(const Node& node) {
    return {node.get<int64_t>("inputs"), node.get<int64_t>("bits"),
            node.get<int64_t>("block_size")};
  }

  // Small filters are widened once, in a body too.
  static uint64_t traits(const Config& config, const Node& node) {
    constexpr int64_t most_kept = 1 << 16;
    const Value codes = node.input(0);
    const int64_t count = *codes.size().constant() / *codes.dim(-2).constant() * config.inputs;
    return count <= most_kept ? trait::at_load_time : 0;
  }

  static void infer_types(const Config& config, Inference& node) {
    Dims shape = node.input(0).shape().value();
    shape[shape.size() - 2] = config.inputs;
    node.set_output(0, Element::float32, shape);
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("widen_filters.hpp");
    code.call("widen_filters", code.input(0),
              Options("scales", code.input(1))
                  .add("zero_points", code.input(2))
                  .add("bits", config.bits == 4 ? 4 : 8, 8)
                  .add_unless(config.bits != 4 || config.inputs % 2 == 0, "inputs", config.inputs)
                  .add("block_size", config.block_size, 0));
  }
};

// Filters as [outer][inputs][inner].
struct Filters {
  Node widening;
  Int64s shape;
  size_t axis;

  int64_t inputs() const { return shape[axis]; }
  int64_t inner(size_t after) const {
    return *product(slice(to_dims(shape), after + 1, shape.size())).constant();
  }
  Int64s with_inputs(int64_t count) const {
    Int64s result = shape;
    result[axis] = count;
    return result;
  }

  // The inputs that share a scale, or 0 for all. Nothing if the scales lie some other way.
  std::optional<int64_t> block_size() const {
    if (!widening.input(1) || widening.input(1).size() == 1) return 0;
    const auto size = widening.get<int64_t>("block_size");
    if ((scale_axis() == axis) != (size > 0)) return std::nullopt;
    return size < inputs() ? size : 0;
  }
  size_t scale_axis() const { return normalize_axis(widening.get<int64_t>("axis"), shape.size()); }

  // Scales or zero points, with one for each block of each output and tap.
  Value spread(Value list, Element element, double offset) const {
    const Int64s target = with_inputs(*block_size() > 0 ? ceil_div(inputs(), *block_size()) : 1);
    const std::vector<double> from = list ? *list.numbers() : std::vector<double>{0};
    std::vector<double> to(static_cast<size_t>(*product(to_dims(target)).constant()));
    const bool by_channel = from.size() > 1 && from.size() != to.size();
    const auto stride = static_cast<size_t>(
        by_channel ? *product(slice(to_dims(target), scale_axis() + 1, target.size())).constant()
                   : 1);
    for (size_t i = 0; i < to.size(); ++i) {
      to[i] = from[i / stride % from.size()] + offset;
    }
    return constant(element, target, to, list ? list : widening.input(0));
  }

  // Without their signs, and with two successive inputs in a byte if they have 4 bits.
  Value bytes(int64_t bits, int flip) const {
    const Value codes = widening.input(0);
    const int64_t in_byte = 8 / bits;
    const int64_t rows = ceil_div(inputs(), in_byte);
    const auto result = new_constant<uint8_t>(with_inputs(rows), codes);
    const std::span<const uint8_t> from = codes.data<uint8_t>();
    const int64_t step = inner(axis);
    for (int64_t line = 0; line * step < std::ssize(from); ++line) {
      const int64_t input = line % inputs();
      uint8_t* to = result.data.data() + (line / inputs() * rows + input / in_byte) * step;
      for (int64_t i = 0; i < step; ++i) {
        const int code = (from[static_cast<size_t>(line * step + i)] ^ flip) & ((1 << bits) - 1);
        to[i] |= code << (input % in_byte * bits);
      }
    }
    return result.value;
  }
};

void pack_first(Rewriter& pack) {
  // With fewer, the scales of each tap would outweigh the codes.
  constexpr int64_t fewest_inputs = 32;
  const Node widening = pack.input(0).producer();
  const Packing packing = packing_of(pack);
  const bool in_panels = packing.layout == Packing::filters
                             ? packing.joined == 1
                             : packing.layout == Packing::matrix_per_tap;
  if (!widening.is(widen_weights_op) || !in_panels) return;
  const Value codes = widening.input(0);
  const Filters filters{widening, *constants(codes.shape()), packing.inputs_first ? 0U : 1U};
  const int64_t bits = is_half(codes) ? 16 : code_width(codes.element());
  if (bits == 0 || filters.inputs() < fewest_inputs || !filters.block_size()) return;

  const auto packed = [&](Value list, Value factors = {}) {
    return pack.copy(pack, factors ? Values{list, factors} : Values{list}).front();
  };
  const int middle = 1 << (bits - 1);
  const int flip = is_signed_code(codes.element()) ? middle : 0;
  Values inputs{packed(bits == 16 ? codes : filters.bytes(bits, flip)), {}, {}};
  if (bits < 16 || pack.input(1)) {
    const Value scales = filters.spread(widening.input(1), Element::float32, bits == 16 ? 1 : 0);
    inputs[1] = packed(scales, pack.input(1));
  }
  if (bits < 16 && (widening.input(2) || flip == 0)) {
    inputs[2] = packed(filters.spread(widening.input(2), Element::uint8, flip));
  }
  pack.replace(pack.add(
      widen_packed_op, inputs,
      {{"inputs", filters.inputs()}, {"bits", bits}, {"block_size", *filters.block_size()}}));
}

}  // namespace

Entries packed_entries() {
  return {op<WidenPacked>(widen_packed_op, since(1)), lowering("vulkan", widen_packed_op),
          rewrite("pack_narrow_filters", stage::pack, pack_op, pack_first)};
}
