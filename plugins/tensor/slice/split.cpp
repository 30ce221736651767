#include <algorithm>

#include "cuts.hpp"
#include "onnxconv/kernels/slice.hpp"
#include "onnxconv/sdk/lowering.hpp"

namespace onnxconv::sdk {
namespace {

struct Split {
  struct Config {
    int64_t axis;
    Value sizes;
  };

  static Config extract_config(const Node& node) {
    const int64_t count = std::ssize(node.outputs());
    const auto declared = node.get<int64_t>("num_outputs", count);
    require(declared == count, "num_outputs is ", declared, ", but it has ", count, " outputs");
    const Value sizes = node.input(1) ? node.input(1) : node.attribute_or_input("split", 1, 13);
    return {node.get<int64_t>("axis", 0), sizes.size() == 0 ? Value() : sizes};
  }

  static Dims part_sizes(const Config& config, const Node& node) {
    const size_t count = node.outputs().size();
    if (config.sizes) {
      const std::optional<Int64s> numbers = config.sizes.ints();
      Dims sizes = numbers ? to_dims(*numbers) : entries(config.sizes).value_or(Dims(count));
      require(sizes.size() == count, "it has ", sizes.size(), " sizes for ", count, " outputs");
      return sizes;
    }
    const Dim length = node.input(0).dim(config.axis);
    const int64_t parts = std::ssize(node.outputs());
    if (node.opset() < 18) return Dims(count, floor_div(length, parts));
    Dims sizes(count, ceil_div(length, parts));
    sizes.back() = length - sizes.front() * (parts - 1);
    return sizes;
  }

  static void infer_types(const Config& config, Inference& node) {
    const Value input = node.input(0);
    const Dims sizes = part_sizes(config, node);
    MaybeDims shape = input.shape();
    Dim total = 0;
    for (size_t i = 0; i < sizes.size(); ++i) {
      if (shape) (*shape)[normalize_axis(config.axis, shape->size())] = sizes[i];
      node.set_output(i, input.element(), shape);
      total = total + sizes[i];
    }
    const bool overflows = constants(sizes) && !total.known();
    require(!overflows && !differ(total, input.dim(config.axis)), "cannot split ",
            input.dim(config.axis), " entries into ", sizes);
  }

  static void fold(const Config& config, Folding& node) {
    if (node.outputs().size() == 1) return node.set_output(0, node.input(0));
    const std::optional<Int64s> sizes = constants(part_sizes(config, node));
    // Tokens are made for each part, so a large weight in many parts is left to load time.
    constexpr size_t max_parts = 8;
    if (!sizes || (sizes->size() > max_parts && !node.input(0).contents())) return;
    Cut cut{.axis = config.axis, .end = 0};
    const auto take = [&](Context& ctx, std::span<const Tokens> inputs) {
      return onnxconv::slice(ctx, inputs[0], cut);
    };
    for (size_t i = 0; i < sizes->size(); ++i) {
      cut.start = cut.end;
      cut.end += (*sizes)[i];
      node.rearrange({node.input(0)}, take, i);
    }
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("split.hpp");
    const Dims sizes = part_sizes(config, code);
    const bool known = std::all_of(sizes.begin(), sizes.end(), std::mem_fn(&Dim::known));
    const Code list = known ? Code(sizes) : config.sizes ? Code(config.sizes) : Code();
    code.call_tuple(sizes.size(), templated(list.empty() ? "split_evenly" : "split", sizes.size()),
                    code.input(0), list, Options().add("axis", config.axis, 0));
  }
};

}  // namespace

Entries split_op() {
  return {
      op<Split>("Split", since(1), trait::moves_data | trait::any_float | trait::follows_layout),
      lowering("vulkan", "Split", {.host_inputs = {1}})};
}

}  // namespace onnxconv::sdk
