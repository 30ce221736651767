// ONNX Runtime's MurmurHash3, which skl2onnx writes for FeatureHasher.
#include "onnxconv/plugin.hpp"

namespace {

using namespace onnxconv::sdk;

struct MurmurHash3 {
  struct Config {
    uint32_t seed;
    Element result;
  };

  static Config extract_config(const Node& node) {
    require_inputs(node, 1);
    return {static_cast<uint32_t>(node.get<int64_t>("seed", 0)),
            node.get<bool>("positive", true) ? Element::uint32 : Element::int32};
  }

  static void infer_types(const Config& config, Inference& node) {
    const Value x = required_input(node, 0);
    require(x.type().container == Container::tensor && element_size(x.element()) >= 4,
            "its input is ", x.type(), ", but must hold strings, or numbers of 32 or 64 bits");
    node.set_output(0, config.result, x.shape());
  }

  static void emit(const Config& config, Emitter& code) {
    code.call(templated("murmur_hash3", config.result), code.input(0), config.seed);
  }
};

}  // namespace

ONNXCONV_PLUGIN("hashing", op<MurmurHash3>("com.microsoft::MurmurHash3", since(1)));
