#include "onnxconv/plugin.hpp"

using namespace onnxconv::sdk;

namespace {

// What all the random ops have.
struct Sampling {
  Element element;
  std::optional<float> seed;

  static Sampling of(const Node& node, Element fallback) {
    return {node.get<Element>("dtype", fallback), node.find<float>("seed")};
  }

  // The source is static because the model is immutable, and yet each call needs new numbers.
  void write(Emitter& code, const char* kernel, const Code& operand, const Code& options) const {
    const Code source = code.new_variable(code.output().name() + "_source");
    code.line("static RandomSource " + (seed ? call(source, *seed) : source) + ";");
    code.call(templated(kernel, element), source, operand, options);
  }
};

// A distribution's kernel, and its two attributes, which are 0 and 1 by default.
struct Distribution {
  const char* kernel;
  const char* first;
  const char* second;
};
constexpr Distribution normal{"random_normal", "mean", "scale"};
constexpr Distribution uniform{"random_uniform", "low", "high"};

// The ops that end in Like take their shape and default type from an input.
template <const Distribution& distribution>
struct RandomTensor {
  struct Config {
    Sampling sampling;
    Int64s shape;
    float first;
    float second;
  };

  static Config extract_config(const Node& node) {
    const Value like = node.input(0);
    return {Sampling::of(node, like ? like.element() : Element::float32),
            like ? Int64s() : node.get<Int64s>("shape"), node.get<float>(distribution.first, 0),
            node.get<float>(distribution.second, 1)};
  }

  static void infer_types(const Config& config, Inference& node) {
    const Element element = config.sampling.element;
    require(is_float(element) && element_size(element) > 1, "the output's type is ", element,
            ", but must be a float of at least 16 bits");
    for (const int64_t dim : config.shape) {
      require(dim >= 0, "the shape ", config.shape, " has a negative dim");
    }
    node.set_output(0, element, node.input(0) ? node.input(0).shape() : to_dims(config.shape));
  }

  static void emit(const Config& config, Emitter& code) {
    config.sampling.write(code, distribution.kernel,
                          code.input(0) ? peek(code.input(0)) + ".shape()" : Code(config.shape),
                          Options()
                              .add(distribution.first, config.first, 0.0F)
                              .add(distribution.second, config.second, 1.0F));
  }
};

struct Bernoulli {
  using Config = Sampling;

  static Config extract_config(const Node& node) {
    return Sampling::of(node, node.input(0).element());
  }

  static void infer_types(const Config& config, Inference& node) {
    const Element element = config.element;
    require(element == Element::boolean || is_integer(element) ||
                (is_float(element) && element_size(element) > 1),
            "the output's type cannot be ", element);
    node.set_output(0, element, node.input(0).shape());
  }

  static void emit(const Config& config, Emitter& code) {
    config.write(code, "bernoulli", code.input(0), {});
  }
};

struct Multinomial {
  struct Config {
    Sampling sampling;
    int64_t samples;
  };

  static Config extract_config(const Node& node) {
    return {Sampling::of(node, Element::int32), node.get<int64_t>("sample_size", 1)};
  }

  static void infer_types(const Config& config, Inference& node) {
    const Element element = config.sampling.element;
    require(element == Element::int32 || element == Element::int64, "the dtype is ", element,
            ", but must be int32 or int64");
    require(config.samples >= 0, "the sample_size is ", config.samples, ", which is negative");
    require_rank(node.input(0), 2, 2);
    node.set_output(0, element, Dims{node.input(0).dim(0), config.samples});
  }

  static void emit(const Config& config, Emitter& code) {
    config.sampling.write(code, "multinomial", code.input(0),
                          Options().add("samples", config.samples, 1));
  }
};

}  // namespace

ONNXCONV_PLUGIN("random", op<RandomTensor<normal>>("RandomNormal", since(1), trait::random),
                op<RandomTensor<normal>>("RandomNormalLike", since(1), trait::random),
                op<RandomTensor<uniform>>("RandomUniform", since(1), trait::random),
                op<RandomTensor<uniform>>("RandomUniformLike", since(1), trait::random),
                op<Bernoulli>("Bernoulli", since(15), trait::random),
                op<Multinomial>("Multinomial", since(7), trait::random));
