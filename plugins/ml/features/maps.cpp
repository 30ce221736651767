// Ops that take or give maps.
#include "entries.hpp"

namespace features {
namespace {

void require_map(Value x, Element key) {
  require(x.type().container == Container::map && x.type().key == key, "the input is ", x.type(),
          ", but must be a map whose keys are ", key);
}

struct ZipMap {
  struct Config {
    Value labels;
  };

  static Config extract_config(const Node& node) {
    return {
        as_weight("map_keys", required_list(node, {"classlabels_int64s", "classlabels_strings"}))};
  }

  static void infer_types(const Config& config, Inference& node) {
    require_rank(node.input(0), 1, 2);
    unify(node.input(0).dim(-1), config.labels.size(), "the numbers of scores and of labels");
    node.set_output(0, {.element = Element::float32,
                        .container = Container::map_sequence,
                        .key = config.labels.element()});
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("feature_maps.hpp");
    code.define(code.output(), call("zip_map", code.input(0), config.labels));
  }
};

struct DictVectorizer {
  struct Config {
    Value vocabulary;
  };

  static Config extract_config(const Node& node) {
    return {
        as_weight("vocabulary", required_list(node, {"int64_vocabulary", "string_vocabulary"}))};
  }

  static void infer_types(const Config& config, Inference& node) {
    require_map(node.input(0), config.vocabulary.element());
    node.set_output(0, node.input(0).element(), Dims{1, config.vocabulary.size()});
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("feature_maps.hpp");
    code.call("vectorize_map", code.input(0), config.vocabulary);
  }
};

struct CastMap {
  struct Config {
    Element element;
    std::optional<int64_t> length;
  };

  static Config extract_config(const Node& node) {
    const std::string type = node.choice("cast_to", {"TO_FLOAT", "TO_STRING", "TO_INT64"});
    const bool sparse = node.choice("map_form", {"DENSE", "SPARSE"}) == "SPARSE";
    const auto length = node.get<int64_t>("max_map", 1);
    require(!sparse || length >= 0, "max_map is ", length, ", but must not be negative");
    return {type == "TO_FLOAT"    ? Element::float32
            : type == "TO_STRING" ? Element::string
                                  : Element::int64,
            sparse ? std::optional(length) : std::nullopt};
  }

  static void infer_types(const Config& config, Inference& node) {
    const Value x = node.input(0);
    require_map(x, Element::int64);
    require(x.element() == Element::float32 || x.element() == Element::string,
            "the map's values are ", x.element(), ", but must be floats or strings");
    node.set_output(0, config.element, Dims{1, config.length ? Dim(*config.length) : Dim()});
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("feature_maps.hpp");
    code.call(templated("cast_map", config.element), code.input(0),
              Options("length", config.length ? Code(*config.length) : Code()));
  }
};

}  // namespace

Entries map_ops() {
  return {op<ZipMap>("ai.onnx.ml::ZipMap", since(1)),
          op<DictVectorizer>("ai.onnx.ml::DictVectorizer", since(1)),
          op<CastMap>("ai.onnx.ml::CastMap", since(1))};
}

}  // namespace features
