#include "onnxconv/plugin.hpp"

using namespace onnxconv::sdk;

namespace {

// The Optional node that made a value, so that whether it is empty is known.
Node maker(Value optional) {
  const Node producer = optional.producer();
  return producer.is("Optional") ? producer : Node();
}

struct Optional {
  struct Config {
    std::optional<Type> declared;
  };

  static Config extract_config(const Node& node) { return {node.find<Type>("type")}; }

  static void infer_types(const Config& config, Inference& node) {
    require(node.input(0) || config.declared, "it needs an input or the attribute type");
    Type type = node.input(0) ? node.input(0).type() : *config.declared;
    // With no element, the declared shape says nothing about what may take its place.
    if (!node.input(0)) type.shape.reset();
    type.optional = true;
    node.set_output(0, type);
  }

  static void emit(const Config&, Emitter& code) {
    code.define(code.output(), call(code.output().type(), code.input(0) ? code.input(0) : Code()));
  }
};

struct OptionalHasElement : NoConfig {
  static void infer_types(const Config&, Inference& node) {
    node.set_output(0, Element::boolean, Dims());
  }

  static void fold(const Config&, Folding& node) {
    const Value input = node.input(0);
    if (!input.type().optional) {
      node.set_output(0, Dims{input ? 1 : 0});
    } else if (const Node origin = maker(input)) {
      node.set_output(0, Dims{origin.input(0) ? 1 : 0});
    }
  }

  static void emit(const Config&, Emitter& code) {
    code.call("scalar", peek(code.input(0)) + ".has_value()");
  }
};

struct OptionalGetElement : NoConfig {
  static void infer_types(const Config&, Inference& node) {
    Type type = node.input(0).type();
    type.optional = false;
    node.set_output(0, type);
  }

  static void fold(const Config&, Folding& node) {
    const Value input = node.input(0);
    node.set_output(0, input.type().optional ? maker(input).input(0) : input);
  }

  static void emit(const Config&, Emitter& code) {
    include_kernel("optional_element.hpp");
    code.define(code.output(), call("optional_element", code.input(0)));
  }
};

}  // namespace

ONNXCONV_PLUGIN("optional", op<Optional>("Optional", since(15), trait::moves_data),
                op<OptionalHasElement>("OptionalHasElement", since(15)),
                op<OptionalGetElement>("OptionalGetElement", since(15), trait::moves_data));
