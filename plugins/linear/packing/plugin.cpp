// The private op that packs a layer's weights: now if they are constants, when the model loads if
// they depend on constants alone, and otherwise in each call.
#include "onnxconv/plugin.hpp"

#include "onnxconv/internal/packing.hpp"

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

  static void infer_types(const Config&, Inference& node) {
    const Element plain = node.input(0).element();
    const onnxconv::Shape shape = plan_of(node).shape;
    node.set_output(0, plain == Element::uint8 ? Element::int8 : plain,
                    Dims(shape.begin(), shape.end()));
  }

  static void emit(const Config& packing, Emitter& code) {
    code.define(code.output(), pack_code(code.input(0), code.input(1), packing));
  }
};

template <class T>
void store_as(Rewriter& pack) {
  const Value weights = pack.input(0);
  const Value scales = pack.input(1);
  const PanelPlan plan = plan_of(pack);
  const auto packed =
      new_constant(pack.output().element(), {plan.shape.begin(), plan.shape.end()}, weights);
  packing_of(pack).pack(
      plan, weights.data<T>().data(), scales ? scales.data<double>() : std::span<const double>(),
      reinterpret_cast<onnxconv::Packed<T>*>(packed.data.data()), 0, plan.panels());
  pack.replace(packed.value);
}

// Not the op's fold, which would run before equal nodes merge.
void store_packed(Rewriter& pack) {
  if (!pack.input(0).is_constant()) return;
  const Element element = pack.input(0).element();
  if (element == Element::float32) store_as<float>(pack);
  if (element == Element::float64) store_as<double>(pack);
  if (element == Element::float16 || element == Element::bfloat16) store_as<uint16_t>(pack);
  if (element == Element::uint8) store_as<uint8_t>(pack);
  if (element == Element::int8) store_as<int8_t>(pack);
}

}  // namespace

ONNXCONV_PLUGIN("packing", op<Pack>(pack_op, since(1), trait::at_load_time),
                rewrite("store_packed", stage::pack + 50, pack_op, store_packed));
