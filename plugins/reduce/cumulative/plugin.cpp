// CumSum, CumProd and LogCumSumExp.
#include "onnxconv/plugin.hpp"

#include "onnxconv/internal/scalars.hpp"
#include "onnxconv/sdk/glsl.hpp"
#include "onnxconv/sdk/lowering.hpp"

using namespace onnxconv::sdk;

namespace {

struct Cumulative {
  struct Config {
    bool exclusive;
    bool reverse;
  };

  static Config extract_config(const Node& node) {
    return {node.get<bool>("exclusive", false), node.get<bool>("reverse", false)};
  }

  static void infer_types(const Config&, Inference& node) {
    const Value axis = node.input(1);
    require_single(axis, "the axis");
    const MaybeDims shape = node.input(0).shape();
    if (const auto known = axis.ints(); known && shape) normalize_axis(known->at(0), shape->size());
    node.set_output(0, node.input(0).type());
  }

  // Exporters turn the sizes of a Split into offsets this way.
  static void fold(const Config& config, Folding& node) {
    const Value x = node.input(0);
    const MaybeDims contents = x.contents();
    if (!contents || x.rank() != 1 || x.is_learned() || !node.input(1).is_constant()) return;
    const bool sum = node.is("CumSum");
    Dims results(contents->size());
    Dim total = sum ? 0 : 1;
    for (size_t n = 0; n < results.size(); ++n) {
      const size_t i = config.reverse ? results.size() - 1 - n : n;
      const Dim next = sum ? total + (*contents)[i] : total * (*contents)[i];
      results[i] = config.exclusive ? total : next;
      total = next;
    }
    node.set_output(0, results);
  }

  static void emit(const Config& config, Emitter& code) {
    const std::optional<Int64s> axis = code.input(1).ints();
    Options options("axis", axis ? Code(axis->at(0)) : item(code.input(1)));
    options.add("exclusive", config.exclusive, false).add("reverse", config.reverse, false);
    code.call(code.is("CumSum") ? "cumulative_sum" : "cumulative_product", code.input(0), options);
  }
};

struct LogCumSumExp {
  using Config = int64_t;

  static Config extract_config(const Node& node) { return node.get<int64_t>("axis", 0); }

  static void infer_types(const Config& axis, Inference& node) {
    if (const MaybeDims shape = node.input(0).shape()) normalize_axis(axis, shape->size());
    node.set_output(0, node.input(0).type());
  }

  static void emit(const Config& axis, Emitter& code) {
    code.call("cumulative_log_sum_exp", code.input(0), Options("axis", axis));
  }
};

Entries vulkan_lowering(const char* op) {
  const auto supports = [](const Node& node) {
    return glsl_type(node.input(0).element()) != nullptr;
  };
  return lowering("vulkan", op, {.host_inputs = {1}, .supports = supports});
}

}  // namespace

ONNXCONV_PLUGIN("cumulative", op<Cumulative>("CumSum", since(11)),
                op<Cumulative>("CumProd", since(26)),
                op<LogCumSumExp>("LogCumSumExp", since(29), trait::any_float),
                vulkan_lowering("CumSum"), vulkan_lowering("CumProd"));
