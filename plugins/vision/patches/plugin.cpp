#include "onnxconv/plugin.hpp"

#include "onnxconv/internal/convolution.hpp"

using namespace onnxconv::sdk;

namespace {

// How a window slides.
struct Sliding {
  explicit Sliding(const Node& node)
      : strides(window_list(node, "strides", 1)),
        dilations(window_list(node, "dilations", 1)),
        pads(window_list(node, "pads", 0)) {}

  void check(size_t axes) const {
    const auto check_length = [](const char* name, const Int64s& list, size_t length) {
      require(list.empty() || list.size() == length, "the ", name, " are ", list,
              ", but there must be ", length);
    };
    check_length("strides", strides, axes);
    check_length("dilations", dilations, axes);
    check_length("pads", pads, 2 * axes);
  }

  Options options() const {
    return Options()
        .add_unless_all("strides", strides, 1)
        .add_unless_all("dilations", dilations, 1)
        .add_unless_all("pads", pads, 0);
  }

  Int64s strides;
  Int64s dilations;
  Int64s pads;
};

struct Col2Im {
  using Config = Sliding;

  static Config extract_config(const Node& node) { return Sliding(node); }

  static void infer_types(const Config& config, Inference& node) {
    const Value x = node.input(0);
    require(x.element() != Element::string, "strings cannot be added up");
    require_rank(x, 3, 3);
    MaybeDims shape = entries(node.input(1));
    if (shape) {
      config.check(shape->size());
      const MaybeDims block = entries(node.input(2));
      shape = join({x.dim(0), block ? floor_div(x.dim(1), product(*block)) : Dim()}, *shape);
    }
    node.set_output(0, x.element(), shape);
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("col2im.hpp");
    code.call("col2im", code.input(0), int_list(code.input(1)), int_list(code.input(2)),
              config.options());
  }
};

struct DeformConv {
  struct Config {
    Sliding sliding;
    Int64s window;
    int64_t groups;
    int64_t offset_groups;
  };

  static Config extract_config(const Node& node) {
    return {Sliding(node), node.get<Int64s>("kernel_shape", {}), node.get<int64_t>("group", 1),
            node.get<int64_t>("offset_group", 1)};
  }

  static void infer_types(const Config& config, Inference& node) {
    const Value x = node.input(0);
    const Value w = node.input(1);
    const Value offsets = node.input(2);
    for (const Value operand : {x, w, offsets}) {
      require_rank(operand, x.rank().value_or(3), x.rank().value_or(onnxconv::max_rank));
    }
    require_rank(x, 3, onnxconv::max_rank);
    for (size_t i = 0; i < config.window.size(); ++i) {
      unify(config.window[i], w.dim(2 + i), "kernel_shape and the filters' size");
    }
    // There is an offset for each element of a result's map.
    MaybeDims shape = offsets.shape();
    if (shape) {
      config.sliding.check(shape->size() - 2);
      shape =
          join({unify(x.dim(0), offsets.dim(0), "the batch sizes"), w.dim(0)}, slice(*shape, 2));
    }
    node.set_output(0, x.element(), shape);
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("deform_conv.hpp");
    code.call("deform_conv", code.input(0), code.input(1), code.input(2), code.input(3),
              code.input(4),
              config.sliding.options()
                  .add("groups", config.groups, 1)
                  .add("offset_groups", config.offset_groups, 1));
  }
};

}  // namespace

ONNXCONV_PLUGIN("patches", op<Col2Im>("Col2Im", since(18)),
                op<DeformConv>("DeformConv", since(19)));
