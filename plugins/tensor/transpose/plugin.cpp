// Transpose, and DepthToSpace and SpaceToDepth, which are transposes between two reshapes.
#include <algorithm>

#include "onnxconv/kernels/transpose.hpp"
#include "onnxconv/plugin.hpp"
#include "onnxconv/sdk/layout.hpp"
#include "onnxconv/sdk/lowering.hpp"
#include "rewrites.hpp"

using namespace onnxconv::sdk;

namespace {

struct Transpose {
  struct Config {
    std::optional<Int64s> permutation;
  };

  static Config extract_config(const Node& node) { return {permutation_of(node)}; }

  static void infer_types(const Config& config, Inference& node) {
    MaybeDims shape;
    if (const auto& order = config.permutation) {
      shape = permuted(node.input(0).shape().value_or(Dims(order->size())), *order);
    }
    node.set_output(0, node.input(0).element(), shape);
  }

  static void fold(const Config& config, Folding& node) {
    if (!config.permutation) return;
    const Int64s& order = *config.permutation;
    if (std::is_sorted(order.begin(), order.end())) return node.keep_elements(node.input(0));
    node.rearrange({node.input(0)}, [&](onnxconv::Context& ctx, std::span<const Tokens> inputs) {
      return onnxconv::transpose(ctx, inputs[0], to_ints(order));
    });
  }

  static void emit(const Config& config, Emitter& code) {
    code.call("transpose", code.input(0), config.permutation ? Code(*config.permutation) : Code());
  }
};

int64_t block_size(const Node& node) {
  const auto block = node.get<int64_t>("blocksize");
  require(block >= 1 && block <= 65536, "the blocksize is ", block, ", but must be 1 to 65536");
  require_rank(node.input(0), 4, 4);
  return block;
}

Dim divided(Dim dim, int64_t divisor) {
  const Dim quotient = floor_div(dim, divisor);
  require(!differ(quotient * divisor, dim), "the dim ", dim, " is not a multiple of ", divisor);
  return quotient;
}

struct DepthToSpace {
  struct Config {
    int64_t block;
    bool blocks_together;
  };

  static Config extract_config(const Node& node) {
    return {block_size(node), node.choice("mode", {"DCR", "CRD"}) == "CRD"};
  }

  static void infer_types(const Config& config, Inference& node) {
    const Value input = node.input(0);
    node.set_output(0, input.element(),
                    Dims{input.dim(0), divided(input.dim(1), config.block * config.block),
                         input.dim(2) * config.block, input.dim(3) * config.block});
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("depth_to_space.hpp");
    code.call("depth_to_space", code.input(0),
              Options("block", config.block).add("blocks_together", config.blocks_together, false));
  }
};

struct SpaceToDepth : DepthToSpace {
  static void infer_types(const Config& config, Inference& node) {
    const Value input = node.input(0);
    node.set_output(0, input.element(),
                    Dims{input.dim(0), input.dim(1) * config.block * config.block,
                         divided(input.dim(2), config.block), divided(input.dim(3), config.block)});
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("depth_to_space.hpp");
    code.call("space_to_depth", code.input(0),
              Options("block", config.block).add("blocks_together", config.blocks_together, false));
  }
};

}  // namespace

ONNXCONV_PLUGIN("transpose",
                op<Transpose>("Transpose", since(1), trait::selects | trait::any_float),
                op<DepthToSpace>("DepthToSpace", since(1), trait::moves_data | trait::any_float),
                op<SpaceToDepth>("SpaceToDepth", since(1), trait::moves_data | trait::any_float),
                transpose_rewrites(), lowering("vulkan", "Transpose"),
                lowering("vulkan", "DepthToSpace"), lowering("vulkan", "SpaceToDepth"));
