#include <cmath>

#include "entries.hpp"
#include "onnxconv/internal/doubles.hpp"
#include "onnxconv/sdk/lowering.hpp"

using namespace onnxconv::sdk;

namespace {

constexpr float default_momentum = 0.9F;

struct BatchNormalization {
  struct Config {
    float epsilon;
    float momentum;
    bool spatial;
    bool training;
  };

  static bool is_training(const Node& node) {
    if (node.opset() < 7) return !node.get<bool>("is_test", false);
    return node.opset() < 14 ? node.outputs().size() > 1 : node.get<bool>("training_mode", false);
  }

  static Config extract_config(const Node& node) {
    return {node.get<float>("epsilon", default_epsilon),
            node.get<float>("momentum", default_momentum),
            node.opset() >= 9 || node.get<bool>("spatial", true), is_training(node)};
  }

  static uint64_t traits(const Config& config, [[maybe_unused]] const Node& node) {
    return config.training ? 0 : trait::elementwise;
  }

  static void infer_types(const Config& config, Inference& node) {
    const Value x = node.input(0);
    require_rank(x, 1, 64);
    const MaybeDims shape = x.shape();
    const Dim channels = shape ? product(slice(*shape, 1, config.spatial ? 2 : SIZE_MAX)) : Dim();
    node.set_output(0, x.type());
    for (size_t i = 1; i <= 4; ++i) {
      unify(channels, node.input(i).size(), "the channels of the input and the parameters");
      require(config.training || !node.output(i), "only training mode gives statistics");
      node.set_output(i, node.input(i % 2 == 1 ? 3 : 4).type());
    }
  }

  static void emit(const Config& config, Emitter& code) {
    Options options;
    options.add("epsilon", config.epsilon, default_epsilon);
    if (config.training) options.add("momentum", config.momentum, default_momentum);
    options.add("spatial", config.spatial, true);
    Values results = code.outputs();
    results.resize(config.training ? 5 : 1);
    const Values in = code.inputs();
    include_kernel("batch_norm.hpp");
    code.define(results, call(config.training ? "batch_norm_training" : "batch_norm", "ctx", in[0],
                              in[1], in[2], in[3], in[4], options));
  }
};

// Elementwise ops fuse with their neighbours, and Transposes pass through them.
void become_scale_and_shift(Rewriter& node) {
  const BatchNormalization::Config config = BatchNormalization::extract_config(node);
  const Value x = node.input(0);
  const int rank = x.rank().value_or(0);
  auto scale = node.input(1).numbers();
  auto shift = node.input(2).numbers();
  const auto mean = node.input(3).numbers();
  const auto variance = node.input(4).numbers();
  if (config.training || !config.spatial || x.element() != Element::float32 || rank < 2) return;
  if (!scale || !shift || !mean || !variance || node.output().is_exact()) return;
  const size_t channels = scale->size();
  if (shift->size() != channels || mean->size() != channels || variance->size() != channels) return;
  for (size_t c = 0; c < channels; ++c) {
    (*scale)[c] /= std::sqrt((*variance)[c] + config.epsilon);
    (*shift)[c] -= (*mean)[c] * (*scale)[c];
  }
  Int64s shape(static_cast<size_t>(rank - 1), 1);
  shape.front() = std::ssize(*scale);
  const Value scaled = node.add("Mul", {x, constant(x.element(), shape, *scale, node.input(1))});
  const Value result =
      node.add("Add", {scaled, constant(x.element(), shape, *shift, node.input(2))});
  // Broadcasting would accept channels that only the run can tell to be wrong.
  if (result.shape() == x.shape()) node.replace(result);
}

bool runs_on_vulkan(const Node& node) {
  return has_no_doubles(node) && !BatchNormalization::is_training(node);
}

}  // namespace

Entries batch_norm_entries() {
  return {op<BatchNormalization>("BatchNormalization", since(1), trait::any_float),
          lowering("vulkan", "BatchNormalization", {.supports = runs_on_vulkan}),
          rewrite("decompose_batch_norm", stage::decompose, "BatchNormalization",
                  become_scale_and_shift)};
}
