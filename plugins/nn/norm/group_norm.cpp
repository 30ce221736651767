// GroupNormalization, InstanceNormalization, and their private form with the channels last.
#include "entries.hpp"
#include "onnxconv/internal/doubles.hpp"
#include "onnxconv/sdk/layout.hpp"
#include "onnxconv/sdk/lowering.hpp"

using namespace onnxconv::sdk;

namespace {

constexpr const char* channels_last_op = "onnxconv::GroupNormChannelsLast";

struct GroupNorm {
  struct Config {
    /// Zero if each channel is a group.
    int64_t groups;
    float epsilon;
    bool scales_groups;
    bool channels_last;
  };

  static Config extract_config(const Node& node) {
    const auto epsilon = node.get<float>("epsilon", default_epsilon);
    if (node.is("InstanceNormalization")) return {0, epsilon, false, false};
    const auto groups = node.get<int64_t>("num_groups");
    if (node.is(channels_last_op)) return {groups, epsilon, node.get<bool>("scales_groups"), true};
    require(groups > 0, "the attribute num_groups is ", groups, ", but must be positive");
    // Statistics are taken in float at least, and gathered in double.
    node.ignore("stash_type");
    return {groups, epsilon, node.opset() < 21, false};
  }

  static void infer_types(const Config& config, Inference& node) {
    const Value x = node.input(0);
    require_rank(x, 2, 64);
    const Dim channels = x.dim(config.channels_last ? -1 : 1);
    require(config.groups == 0 || channels.constant().value_or(0) % config.groups == 0, "the ",
            channels, " channels do not divide into ", config.groups, " groups");
    for (const Value parameter : {node.input(1), node.input(2)}) {
      unify(config.scales_groups ? config.groups : channels, parameter.size(),
            config.scales_groups ? "the groups and the parameters' sizes"
                                 : "the channels and the parameters' sizes");
    }
    node.set_output(0, x.type());
  }

  static void emit(const Config& config, Emitter& code) {
    Options options;
    options.add("groups", config.groups, 0).add("epsilon", config.epsilon, default_epsilon);
    options.add("scales_groups", config.scales_groups, false);
    options.add("channels_last", config.channels_last, false);
    include_kernel("group_norm.hpp");
    code.call(config.groups == 0 ? "instance_norm" : "group_norm", code.input(0), code.input(1),
              code.input(2), options);
  }
};

void skip_transpose(Rewriter& node) {
  const std::optional<Untransposed> x = Untransposed::of(node.input(0));
  if (!x || !x->is_channels_last()) return;
  const GroupNorm::Config config = GroupNorm::extract_config(node);
  const Value result = node.add(channels_last_op, {x->source, node.input(1), node.input(2)},
                                {{"num_groups", config.groups},
                                 {"epsilon", config.epsilon},
                                 {"scales_groups", config.scales_groups ? 1 : 0}});
  node.replace(x->restore(node, result));
}

}  // namespace

Entries group_norm_entries() {
  const char* name = "sink_through_group_norm";
  return {op<GroupNorm>("GroupNormalization", since(18), trait::any_float),
          op<GroupNorm>("InstanceNormalization", since(1), trait::any_float),
          op<GroupNorm>(channels_last_op, since(1)),
          lowering("vulkan", "GroupNormalization", {.supports = has_no_doubles}),
          lowering("vulkan", "InstanceNormalization", {.supports = has_no_doubles}),
          lowering("vulkan", channels_last_op, {.supports = has_no_doubles}),
          rewrite(name, stage::layout, "GroupNormalization", skip_transpose),
          rewrite(name, stage::layout, "InstanceNormalization", skip_transpose)};
}
