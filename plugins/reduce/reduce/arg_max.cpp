#include "onnxconv/sdk/layout.hpp"
#include "reduction.hpp"

using namespace onnxconv::sdk;

namespace {

// Also ArgMin.
struct ArgMax {
  struct Config {
    int64_t axis;
    bool keep_dims;
    bool last;
  };

  static Config extract_config(const Node& node) {
    return {node.get<int64_t>("axis", 0), node.get<bool>("keepdims", true),
            node.get<bool>("select_last_index", false)};
  }

  static void infer_types(const Config& config, Inference& node) {
    const MaybeDims shape = reduced_shape(node.input(0).shape(), {config.axis}, config.keep_dims);
    node.set_output(0, Element::int64, shape);
  }

  static void emit(const Config& config, Emitter& code) {
    Options options("axis", config.axis);
    options.add("keep_dims", config.keep_dims, true).add("last", config.last, false);
    include_kernel("arg_max.hpp");
    code.call(code.is("ArgMax") ? "arg_max" : "arg_min", code.input(0), options);
  }
};

void skip_transpose(Rewriter& node) {
  const std::optional<Untransposed> x = Untransposed::of(node.input(0));
  if (!x) return;
  const ArgMax::Config config = ArgMax::extract_config(node);
  const Int64s axes = x->source_axes({config.axis});
  const Value result = node.copy(node, {x->source}, {{"axis", axes.front()}}).front();
  node.replace(x->restore(node, result, config.keep_dims ? Int64s() : axes));
}

}  // namespace

Entries arg_max_entries() {
  return {op<ArgMax>("ArgMax", since(1), trait::discontinuous),
          op<ArgMax>("ArgMin", since(1), trait::discontinuous),
          vulkan_lowering("ArgMax"),
          vulkan_lowering("ArgMin"),
          rewrite("sink_through_arg_max", stage::layout, "ArgMax", skip_transpose),
          rewrite("sink_through_arg_max", stage::layout, "ArgMin", skip_transpose)};
}
