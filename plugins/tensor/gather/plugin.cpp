#include "onnxconv/plugin.hpp"
#include "entries.hpp"
#include "onnxconv/kernels/gather.hpp"
#include "onnxconv/sdk/lowering.hpp"

using namespace onnxconv::sdk;

namespace {

struct Gather {
  struct Config {
    int64_t axis;
  };

  static Config extract_config(const Node& node) { return {node.get<int64_t>("axis", 0)}; }

  static void infer_types(const Config& config, Inference& node) {
    const Value data = node.input(0);
    node.set_output(0, data.element(),
                    replace_axis(data.shape(), config.axis, node.input(1).shape()));
  }

  // `rearrange` runs the kernel when converting, on `Tokens`: a serial number for each element of
  // the data. It then puts the real elements where their numbers went, so Gather(Shape(x), 0) folds
  // to a symbolic dim. The indices steer the kernel, so it gets their values.
  static void fold(const Config& config, Folding& node) {
    if (!node.input(1).is_constant()) return;
    node.rearrange({node.input(0)}, [&](onnxconv::Context& ctx, std::span<const Tokens> data) {
      return onnxconv::gather(ctx, data[0], int_tensor(ctx, node.input(1)), {config.axis});
    });
  }

  // The kernel then takes a number in place of a tensor.
  static bool has_known_index(const Node& node) {
    return node.input(1).rank() == 0 && node.input(1).contents();
  }

  static void emit(const Config& config, Emitter& code) {
    const Value indices = code.input(1);
    code.call("gather", code.input(0),
              has_known_index(code) ? Code(indices.contents()->front()) : Code(indices),
              Options().add("axis", config.axis, 0));
  }
};

}  // namespace

ONNXCONV_PLUGIN("gather", op<Gather>("Gather", since(1), trait::selects | trait::any_float),
                compress_entries(), lowering("vulkan", "Gather"),
                lowering("vulkan", "Gather",
                         {.host_inputs = {1}, .supports = Gather::has_known_index}));
