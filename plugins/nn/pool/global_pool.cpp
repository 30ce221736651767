#include "entries.hpp"
#include "onnxconv/sdk/layout.hpp"
#include "onnxconv/sdk/lowering.hpp"

using namespace onnxconv::sdk;

namespace {

struct GlobalPool {
  struct Config {
    float p;
  };

  static Config extract_config(const Node& node) {
    return {node.is("GlobalLpPool") ? norm_order(node) : 0};
  }

  static uint64_t traits(const Config&, const Node& node) {
    return node.is("GlobalMaxPool") ? trait::moves_data : 0;
  }

  static void infer_types(const Config&, Inference& node) {
    require_rank(node.input(0), 2, 64);
    MaybeDims shape = node.input(0).shape();
    if (shape) shape = join(slice(*shape, 0, 2), Dims(shape->size() - 2, 1));
    node.set_output(0, node.input(0).element(), shape);
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("global_pool.hpp");
    if (code.is("GlobalLpPool")) return code.call("global_lp_pool", code.input(0), config.p);
    code.call(code.is("GlobalMaxPool") ? "global_max_pool" : "global_average_pool", code.input(0));
  }
};

bool is_reduction(const Node& node) {
  return !node.is("GlobalLpPool") || norm_order(node) == 1 || norm_order(node) == 2;
}

bool runs_on_vulkan(const Node& node) { return computes_in_float32(node) && is_reduction(node); }

// A reduction can name its axes, and so works in any layout.
void become_reduction(Rewriter& node) {
  const std::optional<Untransposed> x = Untransposed::of(node.input(0));
  const float p = GlobalPool::extract_config(node).p;
  if (!x || x->order.size() < 3 || !is_reduction(node)) return;
  const char* reduction = node.is("GlobalAveragePool") ? "ReduceMean"
                          : node.is("GlobalMaxPool")   ? "ReduceMax"
                          : p == 1                     ? "ReduceL1"
                                                       : "ReduceL2";
  const Int64s axes(x->order.begin() + 2, x->order.end());
  node.replace(x->restore(node, node.add(reduction, {x->source, constant(axes)})));
}

}  // namespace

Entries global_pool_entries() {
  Entries entries;
  for (const char* name : {"GlobalAveragePool", "GlobalMaxPool", "GlobalLpPool"}) {
    entries += op<GlobalPool>(name, since(1), trait::any_float);
    entries += rewrite("sink_through_global_pool", stage::layout, name, become_reduction);
    entries += lowering("vulkan", name, {.supports = runs_on_vulkan});
  }
  return entries;
}
