#include "onnxconv/plugin.hpp"
#include "entries.hpp"
#include "onnxconv/kernels/concat.hpp"
#include "onnxconv/sdk/lowering.hpp"

using namespace onnxconv::sdk;

namespace {

struct Concat {
  struct Config {
    int64_t axis;
  };

  static Config extract_config(const Node& node) {
    return {node.opset() < 4 ? node.get<int64_t>("axis", 1) : node.get<int64_t>("axis")};
  }

  static void infer_types(const Config& config, Inference& node) {
    MaybeDims joined;
    Dim length = 0;
    for (const Value part : node.inputs()) {
      MaybeDims shape = part.shape();
      if (!shape) {
        length = Dim();
        continue;
      }
      if (shape->empty()) shape = Dims{1};
      if (!joined) joined = shape;
      require(shape->size() == joined->size(), "cannot join ", *joined, " with ", *shape);
      const size_t axis = normalize_axis(config.axis, shape->size());
      length = length + (*shape)[axis];
      for (size_t i = 0; i < shape->size(); ++i) {
        if (i != axis) (*joined)[i] = unify((*joined)[i], (*shape)[i], "the dims off the axis");
      }
    }
    if (joined) (*joined)[normalize_axis(config.axis, joined->size())] = length;
    node.set_output(0, node.input(0).element(), joined);
  }

  // Where the inputs are known when converting, `rearrange` has the kernel itself give the output.
  // The kernel gets `Tokens`: tensors of the inputs' shapes in which each element is a serial
  // number. Where it puts the numbers, the real elements go, be they of any type or symbolic dims.
  static void fold(const Config& config, Folding& node) {
    if (node.inputs().size() == 1) return node.keep_elements(node.input(0));
    node.rearrange(node.inputs(), [&](onnxconv::Context& ctx, std::span<const Tokens> parts) {
      return onnxconv::concat_all(ctx, parts, config.axis);
    });
  }

  // An input of open length that is handed back with more at its end.
  static bool is_growing_cache(const Config& config, const Node& node) {
    const Value past = node.input(0);
    return node.inputs().size() == 2 && node.output().is_graph_output() && !past.producer() &&
           past.rank() > 1 && is_float(past.element()) && !past.dim(config.axis).constant();
  }

  static void emit(const Config& config, Emitter& code) {
    if (is_growing_cache(config, code)) {
      include_kernel("lengthen.hpp");
      return code.call("append", code.input(0), code.input(1), Options("axis", config.axis));
    }
    code.call(templated("concat", code.output().element()), code.inputs(),
              Options("axis", config.axis));
  }
};

}  // namespace

ONNXCONV_PLUGIN("concat",
                op<Concat>("Concat", since(1),
                           trait::moves_data | trait::any_float | trait::follows_layout),
                from_sequence_entries(), lowering("vulkan", "Concat"));
