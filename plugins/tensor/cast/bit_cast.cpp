#include "entries.hpp"

using namespace onnxconv::sdk;

namespace {

struct BitCast {
  struct Config {
    Element to;
  };

  static Config extract_config(const Node& node) { return {target_type(node)}; }

  static void infer_types(const Config& config, Inference& node) {
    const Element from = node.input(0).element();
    require(config.to != Element::string && bit_width(from) == bit_width(config.to),
            "cannot read the bits of ", from, " as ", config.to, ": the widths must be equal");
    node.set_output(0, config.to, node.input(0).shape());
  }

  static void fold(const Config& config, Folding& node) {
    if (node.input(0).element() == config.to) node.set_output(0, node.input(0));
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("bit_cast.hpp");
    code.call(templated("bit_cast", config.to), code.input(0));
  }
};

}  // namespace

Entries bit_cast_entries() { return op<BitCast>("BitCast", since(26), trait::discontinuous); }
