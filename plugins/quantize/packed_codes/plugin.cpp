// Pack, Unpack and DequantizePacked.
#include "onnxconv/plugin.hpp"

#include <algorithm>

#include "onnxconv/internal/precision.hpp"
#include "onnxconv/internal/scalars.hpp"
#include "onnxconv/kernels/gguf_formats.hpp"
#include "onnxconv/kernels/packed_codes.hpp"

namespace {

using namespace onnxconv::sdk;
using onnxconv::CodeFormat;

CodeFormat code_format(const Node& node) {
  const auto axis = node.get<int64_t>("axis", -1);
  if (const auto bits = node.find<int64_t>("bits")) {
    require(*bits >= 1 && *bits <= 8, "bits is ", *bits, ", but must be from 1 to 8");
    return {axis, int64_t{1} << *bits, 1};
  }
  const CodeFormat format{axis, node.get<int64_t>("radix"), node.get<int64_t>("group_size")};
  bool fits = format.radix >= 2 && format.radix <= 256 && format.group > 0;
  for (int64_t i = 0, power = 1; fits && i < format.group; ++i) {
    fits = !__builtin_mul_overflow(power, format.radix, &power);
  }
  require(fits, "the radix must be from 2 to 256, and its power of group_size below 2^63");
  return format;
}

Code options_of(const CodeFormat& format) {
  return Options()
      .add("axis", format.axis, -1)
      .add("radix", format.radix)
      .add("group", format.group, 1);
}

struct Pack {
  struct Config {
    CodeFormat format;
    Element word;
  };

  static Config extract_config(const Node& node) {
    const auto word = node.get<Element>("output_type", Element::uint8);
    require(word == Element::uint8 || word == Element::uint32, "output_type is ", word,
            ", but must be uint8 or uint32");
    return {code_format(node), word};
  }

  static void infer_types(const Config& config, Inference& node) {
    const Value x = node.input(0);
    const CodeFormat& format = config.format;
    const Dim bits = ceil_div(x.dim(format.axis), format.group) * format.width();
    const Dim words = ceil_div(bits, config.word == Element::uint8 ? 8 : 32);
    node.set_output(0, config.word, replace_axis(x.shape(), format.axis, Dims{words}));
  }

  static void emit(const Config& config, Emitter& code) {
    code.call(templated("pack_codes", config.word), code.input(0), options_of(config.format));
  }
};

struct Unpack {
  using Config = CodeFormat;

  static Config extract_config(const Node& node) { return code_format(node); }

  static void infer_types(const Config& format, Inference& node) {
    require_single(node.input(1), "the count");
    const Dim count = known_item(node.input(1));
    require(less(count, 0) != 1, "the count is ", count, ", but may not be negative");
    node.set_output(0, Element::uint8,
                    replace_axis(node.input(0).shape(), format.axis, Dims{count}));
  }

  static void emit(const Config& format, Emitter& code) {
    code.call("unpack_codes", code.input(0), int_item(code.input(1)), options_of(format));
  }
};

struct DequantizePacked {
  struct Config {
    onnxconv::gguf::Format format;
    Int64s shape;
    Element element;
  };

  static Config extract_config(const Node& node) {
    const auto name = node.get<std::string>("format");
    const auto& formats = onnxconv::gguf::formats;
    const auto* found = std::find_if(formats.begin(), formats.end(), [&](const auto& format) {
      return "gguf:" + std::string(format.name) == name;
    });
    require(found != formats.end(), "the format ", name, " is none of the standard's");
    const auto element = node.get<Element>("output_dtype", Element::float32);
    require(is_float(element) && element_size(element) > 1, "output_dtype cannot be ", element);
    return {*found, node.get<Int64s>("shape"), element};
  }

  static void infer_types(const Config& config, Inference& node) {
    const auto& [format, shape, element] = config;
    require(!shape.empty() && *std::min_element(shape.begin(), shape.end()) >= 0 &&
                shape.back() % format.elements == 0,
            "the shape ", shape, " does not end in whole blocks of ", format.elements);
    unify(node.input(0).size(), floor_div(product(to_dims(shape)), format.elements) * format.bytes,
          "the bytes that it has and those that its shape needs");
    node.set_output(0, element, to_dims(shape));
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("gguf.hpp");
    const Code floats =
        call("dequantize_gguf", "ctx", code.input(0), quoted(config.format.name), config.shape);
    define_converted(code, {code.output()}, floats, Element::float32);
  }
};

}  // namespace

ONNXCONV_PLUGIN("packed_codes", op<Pack>("Pack", since(29)), op<Unpack>("Unpack", since(29)),
                op<DequantizePacked>("DequantizePacked", since(29), trait::at_load_time));
