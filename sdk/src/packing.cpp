#include "onnxconv/internal/packing.hpp"

#include <array>
#include <utility>

#include "onnxconv/sdk/emitter.hpp"

namespace onnxconv::sdk {

Packing packing_of(const Node& pack) {
  return {static_cast<Packing::Layout>(pack.get<int64_t>("layout")),
          pack.get<bool>("inputs_first"),
          pack.get<int64_t>("groups"),
          pack.get<int64_t>("joined"),
          pack.get<int64_t>("blocks"),
          pack.get<int64_t>("bits")};
}

Element packed_element(Value weights, const Packing& packing) {
  const bool bytes = packing.layout == Packing::bytes || packing.layout == Packing::depthwise_bytes;
  return bytes ? Element::int8 : weights.element();
}

Code pack_code(Value weights, Value scales, const Packing& packing) {
  constexpr std::array names{"matrix",          "filters", "matrix_per_tap", "depthwise",  "bytes",
                             "depthwise_bytes", "gates",   "block_codes",    "block_zeros"};
  include_kernel("packing.hpp");
  return call(templated("pack_weights", packed_element(weights, packing)), "ctx", weights,
              Options("layout", Code("Packing::") + names.at(packing.layout))
                  .add("inputs_first", packing.inputs_first, false)
                  .add("groups", packing.groups, 1)
                  .add("joined", packing.joined, 1)
                  .add("blocks", packing.blocks, 1)
                  .add("bits", packing.bits, 8),
              scales ? Code(scales) : Code());
}

Code PackedInput::code(const Node& layer) const {
  if (is_packed(layer) || !layer.input(weights)) return layer.input(weights);
  return pack_code(layer.input(weights), scales ? layer.input(*scales) : Value(), packing);
}

void pack_inputs(Rewriter& layer, const std::vector<PackedInput>& list, Attributes changes) {
  if (is_packed(layer)) return;
  Values inputs = layer.inputs();
  for (const auto& [packing, weights, scales] : list) {
    if (!layer.input(weights)) continue;
    Values operands{inputs[weights]};
    if (scales && layer.input(*scales)) operands.push_back(std::exchange(inputs[*scales], {}));
    inputs[weights] = layer.add(pack_op, operands,
                                {{"layout", int64_t{packing.layout}},
                                 {"inputs_first", int64_t{packing.inputs_first}},
                                 {"groups", packing.groups},
                                 {"joined", packing.joined},
                                 {"blocks", packing.blocks},
                                 {"bits", packing.bits}});
  }
  changes.emplace_back(packed_attribute, 1);
  const Values results = layer.copy(layer, inputs, changes);
  for (size_t i = 0; i < results.size(); ++i) {
    if (layer.output(i)) layer.replace(layer.output(i), results[i]);
  }
}

}  // namespace onnxconv::sdk
