// Ops that read or write at the positions in a tensor of indices, Gather itself aside.
#include "onnxconv/plugin.hpp"
#include "in_order.hpp"
#include "onnxconv/kernels/indexing.hpp"
#include "onnxconv/sdk/lowering.hpp"

using namespace onnxconv::sdk;

namespace {

struct Indexing {
  struct Config {
    int64_t axis;
    int64_t batch_dims;
    std::string reduction;
  };

  // Only the attributes that the op has are read, so that any other is an error.
  static Config read(const Node& node, bool has_axis, bool writes) {
    Config config{has_axis ? node.get<int64_t>("axis", 0) : 0, 0, "none"};
    if (!has_axis && !writes) config.batch_dims = node.get<int64_t>("batch_dims", 0);
    if (writes)
      config.reduction = node.choice("reduction", {"none", "add", "mul", "max", "min", "mean"});
    require(config.reduction == "none" || node.input(0).element() != Element::string,
            "strings cannot be combined by ", config.reduction);
    require(config.reduction != "mean" || node.input(0).element() != Element::boolean,
            "bools have no mean");
    return config;
  }

  static Options options(const Config& config) {
    return Options()
        .add("axis", config.axis, 0)
        .add("batch_dims", config.batch_dims, 0)
        .add("reduction", Code::raw("ScatterReduction::" + config.reduction),
             "ScatterReduction::none");
  }

  static void emit_mean(const Config& config, Emitter& code, const char* kernel) {
    include_kernel("scatter_mean.hpp");
    code.call(kernel, code.input(0), code.input(1), code.input(2),
              Options().add("axis", config.axis, 0));
  }

  static void check_elements(const Config& config, const Node& node) {
    const std::optional<int> rank = node.input(0).rank();
    if (!rank) return;
    normalize_axis(config.axis, *rank);
    require_rank(node.input(1), *rank, *rank);
  }

  template <class Kernel>
  static void fold_gather(const Config& config, Folding& node, const Kernel& kernel) {
    if (!node.input(1).is_constant()) return;
    node.rearrange({node.input(0)}, [&](onnxconv::Context& ctx, std::span<const Tokens> data) {
      return kernel(ctx, data[0], int_tensor(ctx, node.input(1)), {config.axis, config.batch_dims});
    });
  }

  template <class Kernel>
  static void fold_scatter(const Config& config, Folding& node, const Kernel& kernel) {
    if (!node.input(1).is_constant() || config.reduction != "none") return;
    const auto scatter = [&](onnxconv::Context& ctx, std::span<const Tokens> inputs) {
      return kernel(ctx, inputs[0], int_tensor(ctx, node.input(1)), inputs[1], {config.axis});
    };
    node.rearrange({node.input(0), node.input(2)}, scatter);
  }
};

struct GatherElements : Indexing {
  static Config extract_config(const Node& node) { return read(node, true, false); }

  static void infer_types(const Config& config, Inference& node) {
    check_elements(config, node);
    node.set_output(0, node.input(0).element(), node.input(1).shape());
  }

  static void fold(const Config& config, Folding& node) {
    fold_gather(config, node, onnxconv::gather_elements<uint32_t, int64_t>);
  }

  static void emit(const Config& config, Emitter& code) {
    code.call("gather_elements", code.input(0), code.input(1), options(config));
  }
};

struct ScatterElements : Indexing {
  static Config extract_config(const Node& node) { return read(node, true, true); }

  static void infer_types(const Config& config, Inference& node) {
    check_elements(config, node);
    node.set_output(0, node.input(0).type());
  }

  static void fold(const Config& config, Folding& node) {
    fold_scatter(config, node, onnxconv::scatter_elements<uint32_t, int64_t>);
  }

  static void emit(const Config& config, Emitter& code) {
    if (config.reduction == "mean") return emit_mean(config, code, "scatter_elements_mean");
    code.call("scatter_elements", code.input(0), code.input(1), code.input(2), options(config));
  }
};

struct GatherND : Indexing {
  static Config extract_config(const Node& node) { return read(node, false, false); }

  static void infer_types(const Config& config, Inference& node) {
    require(config.batch_dims >= 0 && config.batch_dims < onnxconv::max_rank, "batch_dims is ",
            config.batch_dims, ", but must be from 0 to below the ranks");
    require_rank(node.input(1), static_cast<int>(config.batch_dims) + 1, onnxconv::max_rank);
    const MaybeDims data = node.input(0).shape();
    const MaybeDims indices = node.input(1).shape();
    MaybeDims shape;
    if (const std::optional<int64_t> depth = node.input(1).dim(-1).constant(); data && depth) {
      require(config.batch_dims + *depth <= std::ssize(*data), "indices of shape ", *indices,
              " do not suit data of shape ", *data);
      shape =
          join(slice(*indices, 0, indices->size() - 1), slice(*data, config.batch_dims + *depth));
    }
    node.set_output(0, node.input(0).element(), shape);
  }

  static void fold(const Config& config, Folding& node) {
    fold_gather(config, node, onnxconv::gather_nd<uint32_t, int64_t>);
  }

  static void emit(const Config& config, Emitter& code) {
    code.call("gather_nd", code.input(0), code.input(1), options(config));
  }
};

struct ScatterND : Indexing {
  static Config extract_config(const Node& node) { return read(node, false, true); }

  static void infer_types(const Config&, Inference& node) {
    require_rank(node.input(1), 1, onnxconv::max_rank);
    node.set_output(0, node.input(0).type());
    const MaybeDims data = node.input(0).shape();
    const MaybeDims indices = node.input(1).shape();
    const MaybeDims updates = node.input(2).shape();
    const std::optional<int64_t> depth = node.input(1).dim(-1).constant();
    if (!data || !indices || !updates || !depth) return;
    const Dims wanted = join(slice(*indices, 0, indices->size() - 1), slice(*data, *depth));
    require(std::equal(wanted.begin(), wanted.end(), updates->begin(), updates->end(),
                       std::not_fn(differ)),
            "the updates are ", *updates, ", but must be ", wanted);
  }

  static void fold(const Config& config, Folding& node) {
    fold_scatter(config, node, onnxconv::scatter_nd<uint32_t, int64_t>);
  }

  static void emit(const Config& config, Emitter& code) {
    if (config.reduction == "mean") return emit_mean(config, code, "scatter_nd_mean");
    code.call("scatter_nd", code.input(0), code.input(1), code.input(2), options(config));
  }
};

struct TensorScatter {
  struct Config {
    int64_t axis;
    bool circular;
  };

  static Config extract_config(const Node& node) {
    return {node.get<int64_t>("axis", -2),
            node.choice("mode", {"linear", "circular"}) == "circular"};
  }

  static void infer_types(const Config& config, Inference& node) {
    if (const std::optional<int> rank = node.input(0).rank()) {
      require(normalize_axis(config.axis, *rank) != 0, "the axis must not be that of the batch");
      require_rank(node.input(1), *rank, *rank);
    }
    node.set_output(0, node.input(0).type());
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("tensor_scatter.hpp");
    code.call("tensor_scatter", code.input(0), code.input(1), code.input(2),
              Options().add("axis", config.axis, -2).add("circular", config.circular, false));
  }
};

bool only_replaces(const Node& scatter) {
  return scatter.get<std::string>("reduction", "none") == "none";
}

}  // namespace

ONNXCONV_PLUGIN("indexing", op<GatherElements>("GatherElements", since(11), trait::moves_data),
                op<GatherND>("GatherND", since(11), trait::moves_data),
                op<ScatterElements>("Scatter", since(9), trait::moves_data),
                op<ScatterElements>("ScatterElements", since(11), trait::moves_data),
                op<ScatterND>("ScatterND", since(11), trait::moves_data),
                op<TensorScatter>("TensorScatter", since(24), trait::moves_data),
                in_order_rewrites(), lowering("vulkan", "GatherElements"),
                lowering("vulkan", "GatherND"),
                lowering("vulkan", "Scatter", {.supports = only_replaces}),
                lowering("vulkan", "ScatterElements", {.supports = only_replaces}),
                lowering("vulkan", "ScatterND", {.supports = only_replaces}));
