// The Hann, Hamming and Blackman windows need no plugin: their function bodies serve.
#include "onnxconv/plugin.hpp"
#include "hamming.hpp"

#include "onnxconv/internal/scalars.hpp"

using namespace onnxconv::sdk;

namespace {

Code optional_item(Value value) { return value ? item(value) : Code(); }

Dim one_side(Dim length) { return floor_div(length, 2) + 1; }

void check_parts(Dim parts, bool needs_real) {
  require(!differ(parts, 1) || !differ(parts, 2), "the signal's last dim is ", parts,
          ", but must be 1 (real) or 2 (complex)");
  require(!needs_real || parts != 2, "only a real signal has a onesided spectrum");
}

struct Dft {
  struct Config {
    /// Unless it is an input.
    int64_t axis;
    bool inverse;
    bool onesided;
  };

  static Config extract_config(const Node& node) {
    return {node.opset() < 20 ? node.get<int64_t>("axis", 1) : -2, node.get<bool>("inverse", false),
            node.get<bool>("onesided", false)};
  }

  static Dim result_length(const Config& config, Dim given, Value length) {
    if (config.inverse && config.onesided) return length ? known_item(length) : 2 * (given - 1);
    const Dim full = length ? known_item(length) : given;
    return config.onesided ? one_side(full) : full;
  }

  static void infer_types(const Config& config, Inference& node) {
    const Value x = node.input(0);
    require_rank(x, 2, onnxconv::max_rank);
    check_parts(x.dim(-1), config.onesided && !config.inverse);
    MaybeDims shape = x.shape();
    if (shape) {
      if (const auto axis = node.input(2) ? known_item(node.input(2)).constant() : config.axis) {
        const size_t index = normalize_axis(*axis, shape->size());
        require(index + 1 < shape->size(), "the axis ", *axis, " holds the parts of a number");
        (*shape)[index] = result_length(config, (*shape)[index], node.input(1));
      } else if (config.onesided || node.input(1)) {
        shape = Dims(shape->size());
      }
      shape->back() = config.inverse && config.onesided ? 1 : 2;
    }
    node.set_output(0, x.element(), shape);
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("fourier.hpp");
    code.call("dft", code.input(0),
              Options("axis", code.input(2) ? item(code.input(2)) : Code(config.axis))
                  .add("length", optional_item(code.input(1)))
                  .add("inverse", config.inverse, false)
                  .add("onesided", config.onesided, false));
  }
};

struct Stft {
  struct Config {
    bool onesided;
  };

  static Config extract_config(const Node& node) { return {node.get<bool>("onesided", true)}; }

  static void infer_types(const Config& config, Inference& node) {
    const Value x = node.input(0);
    const Value window = node.input(2);
    require_rank(x, 2, 3);
    if (x.rank() == 3) check_parts(x.dim(2), config.onesided);
    Dim length = window ? window.size() : x.dim(1);
    if (const Value given = node.input(3)) {
      length = unify(known_item(given), window.size(), "the lengths of a frame and of the window");
    }
    const Dim step = known_item(node.input(1));
    require(less(step, 1) != 1, "the frame step is ", step, ", but must be positive");
    require(less(x.dim(1), length) != 1, "a frame of ", length, " exceeds the signal of ",
            x.dim(1));
    const Dim frames = floor_div(x.dim(1) - length, step) + 1;
    node.set_output(0, x.element(),
                    Dims{x.dim(0), frames, config.onesided ? one_side(length) : length, 2});
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("fourier.hpp");
    code.call("stft", code.input(0), code.input(2),
              Options("step", item(code.input(1)))
                  .add("length", optional_item(code.input(3)))
                  .add("onesided", config.onesided, true));
  }
};

struct MelWeightMatrix {
  struct Config {
    Element element;
  };

  static Config extract_config(const Node& node) {
    return {node.get<Element>("output_datatype", Element::float32)};
  }

  static void infer_types(const Config& config, Inference& node) {
    require(is_float(config.element) || is_integer(config.element), "the output type is ",
            config.element, ", but must be a number");
    node.set_output(0, config.element,
                    Dims{one_side(known_item(node.input(1))), known_item(node.input(0))});
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("mel_weight_matrix.hpp");
    code.call(templated("mel_weight_matrix", config.element),
              Options("bands", item(code.input(0)))
                  .add("dft_length", item(code.input(1)))
                  .add("sample_rate", item(code.input(2)))
                  .add("lower_hertz", item(code.input(3)))
                  .add("upper_hertz", item(code.input(4))));
  }
};

}  // namespace

ONNXCONV_PLUGIN("spectrum", hamming_entries(), op<Dft>("DFT", since(17)),
                op<Stft>("STFT", since(17)),
                op<MelWeightMatrix>("MelWeightMatrix", since(17), trait::at_load_time));
