// Cast, and CastLike, which takes the type from its second input.
#include "onnxconv/plugin.hpp"
#include "entries.hpp"

using namespace onnxconv::sdk;

namespace {

// Folding::set_output does the rounding or the wrapping.
Dim cast_dim(Dim dim, Element to) {
  if (to == Element::boolean) return 1 - equal(dim, 0);
  return is_float(to) ? dim : truncate(dim);
}

struct Cast {
  struct Config {
    Element to;
    onnxconv::CastOptions options;
  };

  static Config extract_config(const Node& node) { return {target_type(node), cast_options(node)}; }

  static uint64_t traits(const Config& config, const Node& node) {
    const uint64_t layout = node.is("Cast") ? trait::any_layout : trait::elementwise;
    return is_float(config.to) ? layout : layout | trait::discontinuous;
  }

  static void infer_types(const Config& config, Inference& node) {
    node.set_output(0, config.to, node.input(0).shape());
  }

  static void fold(const Config& config, Folding& node) {
    const Value input = node.input(0);
    if (input.element() == config.to) return node.set_output(0, input);
    if (input.element() == Element::string || config.to == Element::string) return;
    if (input.is_constant()) {
      node.set_output(0, cast_constant(input, config.to, config.options));
    } else if (MaybeDims contents = input.contents()) {
      for (Dim& dim : *contents) {
        dim = cast_dim(dim, config.to);
      }
      node.set_output(0, *contents);
    }
  }

  static void emit(const Config& config, Emitter& code) {
    const Value input = code.input(0);
    const bool parses = input.element() == Element::string;
    include_kernel(parses || config.to == Element::string ? "cast_strings.hpp" : "cast.hpp");
    if (config.to == Element::string) return code.call("format_numbers", input);
    const Code mode = name_of(config.options.round_mode);
    code.call(templated(parses ? "parse_numbers" : "cast", config.to), input,
              Options()
                  .add("saturate", config.options.saturate, true)
                  .add("round_mode", "PowerRounding::" + mode, "PowerRounding::up"));
  }
};

}  // namespace

ONNXCONV_PLUGIN("cast", op<Cast>("Cast", since(1)), op<Cast>("CastLike", since(15)),
                bit_cast_entries(), cast_rewrites(), vulkan_entries());
