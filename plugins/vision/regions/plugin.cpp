#include "onnxconv/plugin.hpp"

using namespace onnxconv::sdk;

namespace {

// Both poolings give [regions, channels, height, width].
void infer_pooled(Inference& node, int64_t region_size, const Int64s& bins) {
  const Value x = node.input(0);
  const Value regions = node.input(1);
  require(bins.size() == 2 && bins[0] > 0 && bins[1] > 0, "the pooled shape is ", bins,
          ", but must be a positive height and width");
  require_rank(x, 4, 4);
  require_rank(regions, 2, 2);
  require(!differ(regions.dim(1), region_size), "a region has ", regions.dim(1), " numbers, not ",
          region_size);
  node.set_output(0, x.element(), Dims{regions.dim(0), x.dim(1), bins[0], bins[1]});
}

struct RoiAlign {
  struct Config {
    Int64s bins;
    int64_t sampling_ratio;
    float spatial_scale;
    bool half_pixel;
    bool max;
  };

  static Config extract_config(const Node& node) {
    return {.bins = {node.get<int64_t>("output_height", 1), node.get<int64_t>("output_width", 1)},
            .sampling_ratio = node.get<int64_t>("sampling_ratio", 0),
            .spatial_scale = node.get<float>("spatial_scale", 1),
            .half_pixel = node.opset() >= 16 &&
                          node.choice("coordinate_transformation_mode",
                                      {"half_pixel", "output_half_pixel"}) == "half_pixel",
            .max = node.choice("mode", {"avg", "max"}) == "max"};
  }

  static void infer_types(const Config& config, Inference& node) {
    infer_pooled(node, 4, config.bins);
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("roi_align.hpp");
    code.call("roi_align", code.input(0), code.input(1), code.input(2),
              Options("height", config.bins[0])
                  .add("width", config.bins[1])
                  .add("sampling_ratio", config.sampling_ratio, 0)
                  .add("spatial_scale", config.spatial_scale, 1.0F)
                  .add("half_pixel", config.half_pixel, true)
                  .add("max", config.max, false));
  }
};

struct MaxRoiPool {
  struct Config {
    Int64s bins;
    float spatial_scale;
  };

  static Config extract_config(const Node& node) {
    return {node.get<Int64s>("pooled_shape"), node.get<float>("spatial_scale", 1)};
  }

  static void infer_types(const Config& config, Inference& node) {
    infer_pooled(node, 5, config.bins);
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("max_roi_pool.hpp");
    code.call("max_roi_pool", code.input(0), code.input(1),
              Options("height", config.bins[0])
                  .add("width", config.bins[1])
                  .add("spatial_scale", config.spatial_scale, 1.0F));
  }
};

struct NonMaxSuppression {
  struct Config {
    bool centered;
  };

  static Config extract_config(const Node& node) {
    return {node.get<bool>("center_point_box", false)};
  }

  static void infer_types(const Config&, Inference& node) {
    require_rank(node.input(0), 3, 3);
    require_rank(node.input(1), 3, 3);
    unify(node.input(0).dim(1), node.input(1).dim(2), "the numbers of boxes and of scores");
    node.set_output(0, Element::int64, Dims{Dim(), 3});
  }

  static void emit(const Config& config, Emitter& code) {
    const auto setting = [&](size_t index) {
      const Value value = code.input(index);
      return !value || value.size() == 0 ? Code() : item(value);
    };
    include_kernel("non_max_suppression.hpp");
    code.call("non_max_suppression", code.input(0), code.input(1),
              Options("max_per_class", setting(2))
                  .add("iou_threshold", setting(3))
                  .add("score_threshold", setting(4))
                  .add("centered", config.centered, false));
  }
};

}  // namespace

ONNXCONV_PLUGIN("regions", op<RoiAlign>("RoiAlign", since(10)),
                op<MaxRoiPool>("MaxRoiPool", since(1)),
                op<NonMaxSuppression>("NonMaxSuppression", since(10), trait::discontinuous));
