// MaxPool, AveragePool and LpPool, and their private forms with the channels last.
#include <algorithm>

#include "entries.hpp"
#include "onnxconv/internal/convolution.hpp"
#include "onnxconv/sdk/layout.hpp"
#include "onnxconv/sdk/lowering.hpp"

using namespace onnxconv::sdk;

float norm_order(const Node& node) {
  const float p =
      node.opset() < 2 ? node.get<float>("p", 2) : static_cast<float>(node.get<int64_t>("p", 2));
  require(p > 0, "the attribute p is ", p, ", but must be positive");
  return p;
}

namespace {

// Its attribute `op` names the standard op, and its `p` is a float.
constexpr const char* channels_last_op = "onnxconv::PoolChannelsLast";

struct Pool {
  struct Config {
    std::string op;
    Convolution window;
    bool channels_last = false;
    bool ceil_mode = false;
    bool count_pads = false;
    bool count_overhang = false;
    float p = 2;
    bool column_major = false;
  };

  static Config extract_config(const Node& node) {
    const bool channels_last = node.is(channels_last_op);
    Config config{.op = channels_last ? node.get<std::string>("op") : node.op(),
                  .window = Convolution::of(node, /*auto_pad_wins=*/true),
                  .channels_last = channels_last,
                  .ceil_mode = node.get<bool>("ceil_mode", false)};
    require(!config.window.kernel.empty(), "the attribute kernel_shape is missing");
    if (config.op == "MaxPool") config.column_major = node.get<bool>("storage_order", false);
    if (config.op == "AveragePool") config.count_pads = node.get<bool>("count_include_pad", false);
    if (config.op == "LpPool") config.p = channels_last ? node.get<float>("p") : norm_order(node);
    config.count_overhang = counts_overhang(config, node);
    return config;
  }

  // Rounding up is rounding down with more padding, as long as the last window starts on the input.
  static Convolution rounded_down(const Config& config) {
    Convolution window = config.window;
    if (!config.ceil_mode) return window;
    const size_t axes = window.kernel.size();
    window.pads.resize(2 * axes);
    for (size_t axis = 0; axis < axes; ++axis) {
      int64_t& after = window.pads[axes + axis];
      after =
          std::min(after + window.stride(axis), window.span(axis, {}).constant().value_or(1)) - 1;
    }
    return window;
  }

  // A window that is longer than the padded input still counts if it overhangs by less than a
  // stride.
  static Dim count_windows(const Config& config, const Convolution& window, size_t axis, Dim size) {
    if (!may_overhang(window, axis, size)) return window.output_size(axis, size, {});
    const Dim spare = size + window.padding(axis) - window.span(axis, {});
    const int64_t stride = window.stride(axis);
    const Dim whole = floor_div(spare, stride) + 1;
    const Dim count = config.ceil_mode ? whole : truncated_div(spare, stride) + 1;
    require(less(count, 0) != 1, "the window of ", window.span(axis, {}),
            " exceeds the padded input of ", size + window.padding(axis));
    if (count == whole) return count;
    // An empty input fails.
    const bool never_none = less(window.span(axis, {}), window.padding(axis) + stride + 1) == 1;
    return never_none ? max(whole, 1) : max(count, 0);
  }

  static bool may_overhang(const Convolution& window, size_t axis, Dim size) {
    return window.auto_pad == "NOTSET" &&
           less(max(size, 1) + window.padding(axis), window.span(axis, {})) != 0;
  }

  // Before opset 19, ONNX Runtime counts such an overhang as padding.
  static bool counts_overhang(const Config& config, const Node& node) {
    if (config.channels_last) return node.get<bool>("counts_overhang");
    if (!config.count_pads || config.ceil_mode || node.opset() >= 19) return false;
    const size_t axes = config.window.axes(node.input(0), {}).value_or(0);
    for (size_t axis = 0; axis < axes; ++axis) {
      const Dim size = node.input(0).dim(static_cast<int64_t>(axis) + 2);
      if (may_overhang(config.window, axis, size)) return true;
    }
    return false;
  }

  static uint64_t traits(const Config& config, [[maybe_unused]] const Node& node) {
    return config.op == "MaxPool" ? trait::selects : 0;
  }

  static void infer_types(const Config& config, Inference& node) {
    const Value x = node.input(0);
    const size_t axes = config.window.axes(x, {}).value_or(0);
    const Convolution window = rounded_down(config);
    Dims shape = x.shape().value_or(Dims(axes + 2));
    for (size_t axis = 0; axis < axes; ++axis) {
      Dim& size = shape[axis + (config.channels_last ? 1 : 2)];
      size = count_windows(config, window, axis, size);
    }
    node.set_output(0, x.element(), shape);
    if (config.op == "MaxPool") node.set_output(1, Element::int64, shape);
  }

  static void emit(const Config& config, Emitter& code) {
    Options options("kernel", config.window.kernel);
    config.window.add_window(options);
    options.add("ceil_mode", config.ceil_mode, false).add("count_pads", config.count_pads, false);
    options.add("count_overhang", config.count_overhang, false).add("p", config.p, 2.0F);
    if (code.output(1)) {
      options.add("column_major", config.column_major, false);
      include_kernel("pool_indices.hpp");
      return code.call_tuple(2, "max_pool_with_indices", code.input(0), options);
    }
    options.add("channels_last", config.channels_last, false);
    const char* kernel = config.op == "MaxPool"  ? "max_pool"
                         : config.op == "LpPool" ? "lp_pool"
                                                 : "average_pool";
    code.call(kernel, code.input(0), options);
  }
};

void skip_transpose(Rewriter& node) {
  const std::optional<Untransposed> x = Untransposed::of(node.input(0));
  const Value indices = node.output(1);
  if (!x || !x->is_channels_last() || !indices.users().empty() || indices.is_graph_output()) return;
  const Pool::Config config = Pool::extract_config(node);
  Attributes attributes = config.window.window_attributes();
  attributes.emplace_back("op", config.op);
  attributes.emplace_back("ceil_mode", config.ceil_mode ? 1 : 0);
  attributes.emplace_back("counts_overhang", config.count_overhang ? 1 : 0);
  if (config.count_pads) attributes.emplace_back("count_include_pad", 1);
  if (config.op == "LpPool") attributes.emplace_back("p", config.p);
  node.replace(x->restore(node, node.add(channels_last_op, {x->source}, attributes)));
}

// The kernels for a device take only floats, and give no indices.
Entries vulkan_lowering(const char* name) {
  const auto supports = [](const Node& node) {
    return computes_in_float32(node) && !node.output(1);
  };
  return lowering("vulkan", name, {.supports = supports});
}

Entries pool_entries(const char* name) {
  return {op<Pool>(name, since(1), trait::any_float),
          rewrite("sink_through_pool", stage::layout, name, skip_transpose), vulkan_lowering(name)};
}

}  // namespace

ONNXCONV_PLUGIN("pool", pool_entries("MaxPool"), pool_entries("AveragePool"),
                pool_entries("LpPool"), op<Pool>(channels_last_op, since(1)),
                vulkan_lowering(channels_last_op), global_pool_entries(), unpool_entries());
