#include "onnxconv/plugin.hpp"

using namespace onnxconv::sdk;

namespace {

struct GridSample {
  struct Config {
    std::string mode;
    std::string padding;
    bool align_corners;
  };

  static Config extract_config(const Node& node) {
    // Opset 20 dropped the "bi", but exporters mix the two spellings.
    std::string mode = node.choice("mode", {"linear", "nearest", "cubic", "bilinear", "bicubic"});
    if (mode.starts_with("bi")) mode.erase(0, 2);
    return {mode, node.choice("padding_mode", {"zeros", "border", "reflection"}),
            node.get<bool>("align_corners", false)};
  }

  static void infer_types(const Config& config, Inference& node) {
    const Value x = node.input(0);
    const Value grid = node.input(1);
    require(x.element() != Element::string || config.mode == "nearest",
            "strings can be sampled in the mode nearest only, not ", config.mode);
    require_rank(x, 3, onnxconv::max_rank);
    require_rank(grid, x.rank().value_or(3), x.rank().value_or(onnxconv::max_rank));
    MaybeDims shape = grid.shape();
    if (shape) {
      unify(shape->back(), std::ssize(*shape) - 2, "a grid's coordinates and its spatial axes");
      shape = join({unify(x.dim(0), grid.dim(0), "the batch sizes"), x.dim(1)},
                   slice(*shape, 1, shape->size() - 1));
    }
    node.set_output(0, x.element(), shape);
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("grid_sample.hpp");
    code.call("grid_sample", code.input(0), code.input(1),
              Options()
                  .add("mode", Code::raw("GridMode::" + config.mode), "GridMode::linear")
                  .add("padding", Code::raw("GridPadding::" + config.padding), "GridPadding::zeros")
                  .add("align_corners", config.align_corners, false));
  }
};

struct AffineGrid {
  struct Config {
    bool align_corners;
  };

  static Config extract_config(const Node& node) {
    return {node.get<bool>("align_corners", false)};
  }

  static void infer_types(const Config&, Inference& node) {
    const Value theta = node.input(0);
    require_rank(theta, 3, 3);
    MaybeDims shape = entries(node.input(1));
    if (shape) {
      const int64_t axes = std::ssize(*shape) - 2;
      require(axes == 2 || axes == 3, "the size has ", shape->size(), " entries, not 4 or 5");
      const Dim batch = unify(theta.dim(0), shape->front(), "the batch sizes");
      shape = join(join({batch}, slice(*shape, 2)), {axes});
    }
    node.set_output(0, theta.element(), shape);
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("affine_grid.hpp");
    code.call("affine_grid", code.input(0), int_list(code.input(1)),
              Options().add("align_corners", config.align_corners, false));
  }
};

}  // namespace

ONNXCONV_PLUGIN("sampling", op<GridSample>("GridSample", since(16)),
                op<AffineGrid>("AffineGrid", since(20)));
