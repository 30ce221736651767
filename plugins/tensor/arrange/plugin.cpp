// Ops that repeat, mask, find or reorder entries: Tile, Trilu, NonZero and ReverseSequence.
#include "onnxconv/plugin.hpp"
#include "onnxconv/internal/scalars.hpp"
#include "onnxconv/kernels/tile.hpp"
#include "onnxconv/sdk/lowering.hpp"

using namespace onnxconv::sdk;

namespace {

struct Tile : NoConfig {
  static bool has_list(const Node& node) { return node.opset() >= 6; }

  static void infer_types(const Config&, Inference& node) {
    const MaybeDims repeats = entries(node.input(1));
    MaybeDims shape = node.input(0).shape();
    if (!shape && repeats) shape = Dims(repeats->size());
    if (shape) {
      require(!repeats || repeats->size() == shape->size(), "it needs a repeat for each of ",
              *shape);
      for (size_t axis = 0; axis < shape->size(); ++axis) {
        (*shape)[axis] = repeats ? (*shape)[axis] * (*repeats)[axis] : Dim();
      }
    }
    node.set_output(0, node.input(0).element(), shape);
  }

  static void fold(const Config&, Folding& node) {
    if (node.output().size() == node.input(0).size()) return node.keep_elements(node.input(0));
    const std::optional<Int64s> repeats = node.input(1).ints();
    if (!repeats) return;
    node.rearrange({node.input(0)}, [&](onnxconv::Context& ctx, std::span<const Tokens> inputs) {
      return onnxconv::tile(ctx, inputs[0], to_ints(*repeats));
    });
  }

  static void emit(const Config&, Emitter& code) {
    include_kernel("tile.hpp");
    code.call("tile", code.input(0), int_list(code.input(1)));
  }
};

// Tile's first form repeats along one axis.
struct TileAxis : NoConfig {
  static void infer_types(const Config&, Inference& node) {
    const std::optional<int> rank = node.input(0).rank();
    node.set_output(0, node.input(0).element(), rank ? MaybeDims(Dims(*rank)) : std::nullopt);
  }

  static void emit(const Config&, Emitter& code) {
    include_kernel("tile.hpp");
    const auto whole = [](Value value) { return call("static_cast<int64_t>", item(value)); };
    code.call("tile_axis", code.input(0), whole(code.input(1)), whole(code.input(2)));
  }
};

struct Trilu {
  struct Config {
    bool upper;
  };

  static Config extract_config(const Node& node) { return {node.get<bool>("upper", true)}; }

  static void infer_types(const Config&, Inference& node) {
    require_rank(node.input(0), 2, onnxconv::max_rank);
    node.set_output(0, node.input(0).type());
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("trilu.hpp");
    code.call(config.upper ? "upper_triangle" : "lower_triangle", code.input(0),
              code.input(1) ? int_item(code.input(1)) : Code());
  }
};

struct NonZero : NoConfig {
  static void infer_types(const Config&, Inference& node) {
    const std::optional<int> rank = node.input(0).rank();
    node.set_output(0, Element::int64, Dims{rank ? Dim(*rank) : Dim(), Dim()});
  }

  static void emit(const Config&, Emitter& code) {
    include_kernel("non_zero.hpp");
    code.call("non_zero", code.input(0));
  }
};

struct ReverseSequence {
  struct Config {
    bool batch_first;
  };

  static Config extract_config(const Node& node) {
    const Int64s axes{node.get<int64_t>("batch_axis", 1), node.get<int64_t>("time_axis", 0)};
    require(axes == Int64s{0, 1} || axes == Int64s{1, 0}, "the batch and time axes are ", axes,
            ", but must be 0 and 1 in either order");
    return {axes.front() == 0};
  }

  static void infer_types(const Config&, Inference& node) {
    require_rank(node.input(0), 2, onnxconv::max_rank);
    node.set_output(0, node.input(0).type());
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("reverse_sequence.hpp");
    code.call("reverse_sequence", code.input(0), code.input(1),
              Options().add("batch_first", config.batch_first, false));
  }
};

}  // namespace

ONNXCONV_PLUGIN("arrange", op<TileAxis>("Tile", between(1, 5), trait::moves_data),
                op<Tile>("Tile", since(6), trait::moves_data),
                op<Trilu>("Trilu", since(14), trait::moves_data),
                op<NonZero>("NonZero", since(9), trait::discontinuous),
                op<ReverseSequence>("ReverseSequence", since(10), trait::moves_data),
                lowering("vulkan", "Tile", {.host_inputs = {1}, .supports = Tile::has_list}),
                lowering("vulkan", "Trilu", {.host_inputs = {1}}));
