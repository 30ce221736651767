#include "config.hpp"

#include <numeric>

using namespace onnxconv::sdk;

namespace {

Value old_scales(const Node& node) {
  if (node.opset() >= 7) return node.attribute_or_input("scales", 1, 9);
  return constant(Element::float32, {4},
                  {1, 1, node.get<float>("height_scale"), node.get<float>("width_scale")});
}

ResizeConfig old_config(const Node& node) {
  const bool nearest = node.choice("mode", {"nearest", "linear", "bilinear"}) == "nearest";
  return {.scales = old_scales(node),
          .mode = nearest ? "nearest" : "linear",
          .rounding = node.is("Resize") ? "by_scale" : "floor"};
}

ResizeConfig new_config(const Node& node) {
  ResizeConfig config{
      .scales = unless_empty(node.input(2)),
      .sizes = unless_empty(node.input(3)),
      .axes = node.get<Int64s>("axes", {}),
      .mode = node.choice("mode", {"nearest", "linear", "cubic"}),
      .grid =
          node.choice("coordinate_transformation_mode",
                      {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
                       "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"}),
      .rounding = node.is(private_resize_op)
                      ? node.get<std::string>("nearest_mode")
                      : node.choice("nearest_mode",
                                    {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}),
      .aspect = node.choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"}),
      .cubic_a = node.get<float>("cubic_coeff_a", -0.75F),
      .outside = node.get<float>("extrapolation_value", 0),
      .exclude_outside = node.get<bool>("exclude_outside", false),
      .antialias = node.get<bool>("antialias", false)};
  if (config.grid == "tf_crop_and_resize") config.roi = unless_empty(node.input(1));
  return config;
}

}  // namespace

ResizeConfig ResizeConfig::of(const Node& node) {
  const bool old = node.is("Upsample") || (node.is("Resize") && node.opset() < 11);
  return old ? old_config(node) : new_config(node);
}

Attributes ResizeConfig::attributes() const {
  return {{"axes", axes},
          {"mode", mode},
          {"coordinate_transformation_mode", grid},
          {"nearest_mode", rounding},
          {"keep_aspect_ratio_policy", aspect},
          {"cubic_coeff_a", cubic_a},
          {"extrapolation_value", outside},
          {"exclude_outside", exclude_outside ? 1 : 0},
          {"antialias", antialias ? 1 : 0}};
}

Int64s ResizeConfig::chosen_axes(size_t rank) const {
  axis_flags(axes, rank);
  Int64s chosen(axes.empty() ? rank : axes.size());
  std::iota(chosen.begin(), chosen.end(), 0);
  for (size_t i = 0; i < axes.size(); ++i) {
    chosen[i] = static_cast<int64_t>(normalize_axis(axes[i], rank));
  }
  return chosen;
}
