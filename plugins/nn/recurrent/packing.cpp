#include "packing.hpp"

#include "kernels/gate_weights.hpp"
#include "onnxconv/internal/visit.hpp"

using namespace onnxconv::sdk;

namespace {

struct PackGates {
  struct Config {
    int64_t gates;
  };

  static Config extract_config(const Node& node) {
    const auto gates = node.get<int64_t>("gates");
    require(gates > 0, "gates is ", gates, ", but must be positive");
    return {gates};
  }

  static void infer_types(const Config& config, Inference& node) {
    const Value weights = node.input(0);
    require_rank(weights, 3, 3);
    const Dim panels = ceil_div(floor_div(weights.dim(1), config.gates), onnxconv::gate_panel);
    node.set_output(
        0, weights.element(),
        Dims{weights.dim(0), config.gates, panels, weights.dim(2), onnxconv::gate_panel});
  }

  static void fold(const Config& config, Folding& node) {
    const Value weights = node.input(0);
    if (!weights.is_constant()) return;
    const Int64s dims = constants(weights.shape()).value();
    const onnxconv::Shape shape{dims[0], dims[1], dims[2]};
    const onnxconv::Shape packed = onnxconv::packed_gates_shape(shape, config.gates);
    visit_number(weights.element(), [&]<class T>(T) {
      const auto result = new_constant(weights.element(), {packed.begin(), packed.end()}, weights);
      onnxconv::pack_gates(weights.data<T>().data(), shape, config.gates,
                           reinterpret_cast<T*>(result.data.data()));
      node.set_output(0, result.value);
    });
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("gate_weights.hpp");
    code.call("pack_gates", code.input(0), config.gates);
  }
};

}  // namespace

Entries packing_op() { return op<PackGates>(pack_op, since(1), trait::at_load_time); }
