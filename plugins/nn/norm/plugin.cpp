// The normalizations that have no weights. Those that do have a file each.
#include "entries.hpp"
#include "onnxconv/internal/doubles.hpp"
#include "onnxconv/sdk/composite.hpp"
#include "onnxconv/sdk/lowering.hpp"

using namespace onnxconv::sdk;

namespace {

struct LpNormalization {
  struct Config {
    int64_t axis;
    int64_t p;
  };

  static Config extract_config(const Node& node) {
    const auto p = node.get<int64_t>("p", 2);
    require(p == 1 || p == 2, "the attribute p is ", p, ", but must be 1 or 2");
    return {node.get<int64_t>("axis", -1), p};
  }

  static void infer_types(const Config& config, Inference& node) {
    if (const MaybeDims shape = node.input(0).shape()) normalize_axis(config.axis, shape->size());
    node.set_output(0, node.input(0).type());
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("axis_norms.hpp");
    code.call("lp_normalize", code.input(0), Options("axis", config.axis).add("p", config.p, 2));
  }
};

struct MeanVarianceNormalization {
  struct Config {
    Int64s axes;
    float epsilon;
  };

  static Config extract_config(const Node& node) {
    return {node.get<Int64s>("axes", {0, 2, 3}), node.get<float>("epsilon", 1e-9F)};
  }

  static void infer_types(const Config& config, Inference& node) {
    if (const MaybeDims shape = node.input(0).shape()) named_axes(config.axes, shape->size());
    node.set_output(0, node.input(0).type());
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("axis_norms.hpp");
    code.call("mean_variance_normalize", code.input(0),
              config.axes.empty() ? Code("{}") : Code(Options("axes", config.axes)),
              config.epsilon == 1e-9F ? Code() : Code(config.epsilon));
  }
};

struct Lrn {
  struct Config {
    int64_t size;
    float alpha;
    float beta;
    float bias;
  };

  static Config extract_config(const Node& node) {
    const auto size = node.get<int64_t>("size");
    require(size > 0, "the attribute size is ", size, ", but must be positive");
    return {size, node.get<float>("alpha", 1e-4F), node.get<float>("beta", 0.75F),
            node.get<float>("bias", 1)};
  }

  static void infer_types(const Config&, Inference& node) {
    require_rank(node.input(0), 2, 64);
    node.set_output(0, node.input(0).type());
  }

  static void emit(const Config& config, Emitter& code) {
    Options options("size", config.size);
    options.add("alpha", config.alpha, 1e-4F).add("beta", config.beta, 0.75F);
    options.add("bias", config.bias, 1.0F);
    include_kernel("local_response_norm.hpp");
    code.call("local_response_norm", code.input(0), options);
  }
};

// A device has no kernels for the next two, but runs the steps of which the CPU's are made.
bool needs_steps(const Node& node) { return !target_device().empty() && has_no_doubles(node); }

void decompose_lp_norm(Rewriter& node) {
  if (!needs_steps(node)) return;
  const auto [axis, p] = LpNormalization::extract_config(node);
  const Value x = cast(node, node.input(0), Element::float32);
  const Value norms = node.add(p == 1 ? "ReduceL1" : "ReduceL2", {x, constant({axis})});
  const Value is_zero = node.add("Equal", {norms, number_like(x, 0)});
  const Value y = node.add("Where", {is_zero, norms, node.add("Div", {x, norms})});
  node.replace(cast(node, y, node.output().element()));
}

void decompose_mean_variance_norm(Rewriter& node) {
  if (!needs_steps(node)) return;
  const auto [axes, epsilon] = MeanVarianceNormalization::extract_config(node);
  const Value x = cast(node, node.input(0), Element::float32);
  const Value centered = node.add("Sub", {x, node.add("ReduceMean", {x, constant(axes)})});
  const Value squares = node.add("Mul", {centered, centered});
  const Value deviations = node.add("Sqrt", {node.add("ReduceMean", {squares, constant(axes)})});
  const Value y =
      node.add("Div", {centered, node.add("Add", {deviations, number_like(x, epsilon)})});
  node.replace(cast(node, y, node.output().element()));
}

}  // namespace

ONNXCONV_PLUGIN("norm", batch_norm_entries(), group_norm_entries(),
                op<LpNormalization>("LpNormalization", since(1), trait::any_float),
                op<MeanVarianceNormalization>("MeanVarianceNormalization", since(9),
                                              trait::any_float),
                op<Lrn>("LRN", since(1), trait::any_float),
                lowering("vulkan", "LRN", {.supports = has_no_doubles}),
                rewrite("decompose_lp_norm", stage::decompose, "LpNormalization",
                        decompose_lp_norm),
                rewrite("decompose_mean_variance_norm", stage::decompose,
                        "MeanVarianceNormalization", decompose_mean_variance_norm));
