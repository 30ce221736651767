// Pad, and CenterCropPad, which works out its pads from the sizes that it is given.
#include <algorithm>

#include "onnxconv/kernels/pad.hpp"
#include "onnxconv/plugin.hpp"
#include "onnxconv/sdk/lowering.hpp"

using namespace onnxconv::sdk;

namespace {

// The axes that a list names, or all without a list, if they are known.
std::optional<Int64s> named_axes(Value axes, size_t rank) {
  std::optional<Int64s> named = axes_or_first(axes, static_cast<int64_t>(rank));
  if (!named) return std::nullopt;
  axis_flags(*named, rank);
  for (int64_t& axis : *named) {
    axis = static_cast<int64_t>(normalize_axis(axis, rank));
  }
  return named;
}

struct Pad {
  struct Config {
    Value pads;
    Value value;
    Value axes;
    std::string mode;
  };

  static Config extract_config(const Node& node) {
    const Value pads = node.attribute_or_input(node.opset() < 2 ? "paddings" : "pads", 1, 11);
    if (!pads) fail("the pads are missing");
    Value value = unless_empty(node.input(2));
    if (node.opset() < 11) {
      value = constant(node.input(0).element(), {}, {node.get<float>("value", 0)});
    }
    return {pads, value, unless_empty(node.input(3)),
            node.choice("mode", {"constant", "reflect", "edge", "wrap"})};
  }

  static MaybeDims padded(const Config& config, Dims shape) {
    const std::optional<Int64s> axes = named_axes(config.axes, shape.size());
    if (!axes) return Dims(shape.size());
    const size_t count = axes->size();
    const Dims pads = entries(config.pads).value_or(Dims(2 * count));
    require(pads.size() == 2 * count, "it has ", pads.size(), " pads, but needs two for each of ",
            count, " axes");
    for (size_t i = 0; i < count; ++i) {
      shape[(*axes)[i]] = shape[(*axes)[i]] + pads[i] + pads[i + count];
    }
    return shape;
  }

  static void infer_types(const Config& config, Inference& node) {
    const MaybeDims shape = node.input(0).shape();
    node.set_output(0, node.input(0).element(), shape ? padded(config, *shape) : shape);
  }

  static void fold(const Config& config, Folding& node) {
    const std::optional<Int64s> pads = config.pads.ints();
    if (!pads) return;
    if (std::count(pads->begin(), pads->end(), 0) == std::ssize(*pads)) {
      return node.set_output(0, node.input(0));
    }
    const Value input = node.input(0);
    if (config.mode != "constant" || config.axes || !input.contents()) return;
    const Value value = config.value ? config.value : constant(input.element(), {}, {0});
    node.rearrange({input, value}, [&](onnxconv::Context& ctx, std::span<const Tokens> inputs) {
      return onnxconv::pad(ctx, inputs[0], to_ints(*pads), {.value = inputs[1].item()});
    });
  }

  static void emit(const Config& config, Emitter& code) {
    Options options("axes", int_list(config.axes));
    const bool is_zero = !config.value.is_learned() && config.value.contents() == Dims{0};
    if (config.mode != "constant") {
      options.add("mode", Code::raw("PadMode::" + config.mode));
    } else if (config.value && !is_zero) {
      options.add("value", item(config.value));
    }
    code.call("pad", code.input(0), int_list(config.pads), options);
  }
};

struct CenterCropPad {
  struct Config {
    Value axes;
  };

  static Config extract_config(const Node& node) {
    return {unless_empty(node.get<Value>("axes", {}))};
  }

  static void infer_types(const Config& config, Inference& node) {
    MaybeDims shape = node.input(0).shape();
    if (shape) {
      const Int64s axes = named_axes(config.axes, shape->size()).value_or(Int64s());
      const Dims sizes = entries(node.input(1)).value_or(Dims(axes.size()));
      require(sizes.size() == axes.size(), "it has ", sizes.size(), " sizes for the axes ", axes);
      for (size_t i = 0; i < axes.size(); ++i) {
        (*shape)[axes[i]] = sizes[i];
      }
    }
    node.set_output(0, node.input(0).element(), shape);
  }

  static void emit(const Config& config, Emitter& code) {
    code.call("center_crop_pad", code.input(0), int_list(code.input(1)),
              config.axes ? int_list(config.axes) : Code());
  }
};

}  // namespace

ONNXCONV_PLUGIN("pad",
                op<Pad>("Pad", since(1),
                        trait::moves_data | trait::any_float | trait::follows_layout),
                op<CenterCropPad>("CenterCropPad", since(18), trait::moves_data),
                lowering("vulkan", "Pad", {.host_inputs = {1, 2, 3}}));
