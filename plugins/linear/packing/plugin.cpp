// The private op that packs a layer's weights: now if they are constants, when the model loads if
// they depend on constants alone, and otherwise in each call.
#include "onnxconv/plugin.hpp"

#include "onnxconv/internal/packing.hpp"
#include "onnxconv/sdk/lowering.hpp"

namespace {

using namespace onnxconv::sdk;
using onnxconv::Packing;
using onnxconv::PanelPlan;

PanelPlan plan_of(const Node& pack) {
  return packing_of(pack).plan(to_ints(constants(pack.input(0).shape()).value()));
}

struct Pack {
  using Config = Packing;

  static Config extract_config(const Node& node) { return packing_of(node); }

  static void infer_types(const Config& packing, Inference& node) {
    const onnxconv::Shape shape = plan_of(node).shape;
    node.set_output(0, packed_element(node.input(0), packing), Dims(shape.begin(), shape.end()));
  }

  static void emit(const Config& packing, Emitter& code) {
    code.define(code.output(), pack_code(code.input(0), code.input(1), packing));
  }
};

template <class To, class From = To>
void store_as(Rewriter& pack) {
  const PanelPlan plan = plan_of(pack);
  const auto packed =
      new_constant(pack.output().element(), {plan.shape.begin(), plan.shape.end()}, pack.input(0));
  packing_of(pack).pack(plan, pack.input(0).data<From>().data(),
                        pack.input(1).numbers().value_or(std::vector<double>()),
                        reinterpret_cast<To*>(packed.data.data()));
  pack.replace(packed.value);
}

// Not the op's fold, which would run before equal nodes merge.
void store_packed(Rewriter& pack) {
  if (!pack.input(0).is_constant()) return;
  const Element element = pack.input(0).element();
  if (element != pack.output().element()) return store_as<int8_t, uint8_t>(pack);
  if (element == Element::float32) store_as<float>(pack);
  if (element == Element::float64) store_as<double>(pack);
  if (element == Element::float16 || element == Element::bfloat16) store_as<uint16_t>(pack);
  if (element == Element::uint8) store_as<uint8_t>(pack);
  if (element == Element::int8) store_as<int8_t>(pack);
}

// The other layouts are for layers that only the CPU has.
bool suits_device(const Node& pack) {
  const Packing packing = packing_of(pack);
  return packing.layout != Packing::bytes && packing.layout != Packing::depthwise_bytes &&
         packing.layout != Packing::gates && packing.joined == 1 &&
         pack.input(0).element() != Element::float64;
}

}  // namespace

ONNXCONV_PLUGIN("packing", op<Pack>(pack_op, since(1), trait::at_load_time),
                lowering("vulkan", pack_op, {.host_inputs = {1}, .supports = suits_device}),
                rewrite("store_packed", stage::store, pack_op, store_packed));
