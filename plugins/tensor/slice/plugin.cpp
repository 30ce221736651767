#include "cuts.hpp"
#include "onnxconv/kernels/slice.hpp"
#include "onnxconv/sdk/lowering.hpp"

using namespace onnxconv::sdk;

namespace {

struct Slice {
  using Config = SliceOperands;

  static Config extract_config(const Node& node) { return SliceOperands(node); }

  static void infer_types(const Config& config, Inference& node) {
    MaybeDims shape = config.input.shape();
    const auto cuts = config.cuts();
    if (shape && !cuts) shape = Dims(shape->size());
    if (shape && cuts) {
      for (const AxisCut& cut : *cuts) {
        (*shape)[cut.axis] = cut.length((*shape)[cut.axis]);
      }
    }
    node.set_output(0, config.input.element(), shape);
  }

  static void fold(const Config& config, Folding& node) {
    const auto cuts = config.known_cuts();
    if (!cuts) return;
    if (cuts->empty()) return node.set_output(0, config.input);
    std::vector<onnxconv::Cut> fixed;
    for (const AxisCut& cut : *cuts) {
      const std::optional<Int64s> numbers = constants(Dims{cut.start, cut.end, cut.step});
      if (!numbers) return;
      fixed.push_back({cut.axis, (*numbers)[0], (*numbers)[1], (*numbers)[2]});
    }
    node.rearrange({config.input}, [&](onnxconv::Context& ctx, std::span<const Tokens> inputs) {
      return onnxconv::slice_all(ctx, inputs[0], fixed);
    });
  }

  static void emit(const Config& config, Emitter& code) {
    const auto cuts = config.known_cuts();
    if (!cuts || cuts->empty()) {
      return code.call("slice", config.input, int_list(config.starts), int_list(config.ends),
                       int_list(config.axes), int_list(config.steps));
    }
    const std::vector<Code> list = cuts_code(*cuts);
    code.call("slice", config.input, list.size() == 1 ? list.front() : Code::braced(list));
  }
};

}  // namespace

ONNXCONV_PLUGIN("slice",
                op<Slice>("Slice", since(1),
                          trait::selects | trait::any_float | trait::follows_layout),
                split_op(), slice_rewrites(), slice_assignment(),
                lowering("vulkan", "Slice", {.host_inputs = {1, 2, 3, 4}}));
