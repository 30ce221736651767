// Resize and Upsample.
#include <algorithm>
#include <cmath>

#include "config.hpp"
#include "onnxconv/kernels/resize_sizes.hpp"
#include "onnxconv/sdk/layout.hpp"
#include "onnxconv/sdk/lowering.hpp"

using namespace onnxconv::sdk;
namespace resizing = onnxconv::resizing;

namespace {

Dim scaled_dim(Dim size, float scale) {
  require(std::isfinite(scale) && scale > 0, "a scale is ", scale, ", but must be positive");
  if (const std::optional<int64_t> number = size.constant()) {
    return resizing::scaled_size(*number, scale);
  }
  if (!resizing::is_exact(scale)) return {};
  const int64_t parts = resizing::scaled_size(resizing::scale_parts, scale);
  return floor_div(size * parts, resizing::scale_parts);
}

Dims by_scales(const Dims& input, Value scales) {
  const std::optional<std::vector<double>> numbers = scales.numbers();
  const MaybeDims contents = scales.contents();
  Dims result(input.size());
  for (size_t i = 0; i < input.size(); ++i) {
    if (numbers) {
      result[i] = scaled_dim(input[i], static_cast<float>(numbers->at(i)));
    } else if (contents && contents->at(i) == 1) {
      result[i] = input[i];
    }
  }
  return result;
}

Dims by_sizes(const Dims& input, Value sizes, const std::string& aspect) {
  Dims wanted = sizes.contents().value_or(Dims(input.size()));
  for (const Dim size : wanted) {
    require(less(size, 0) != 1, "the sizes ", wanted, " must not be negative");
  }
  if (aspect == "stretch") return wanted;
  const std::optional<Int64s> from = constants(input);
  const std::optional<Int64s> to = constants(wanted);
  if (!from || !to) return Dims(input.size());
  resizing::CommonScale common;
  for (size_t i = 0; i < input.size(); ++i) {
    common.consider((*to)[i], (*from)[i], aspect == "not_larger");
  }
  std::transform(from->begin(), from->end(), wanted.begin(),
                 [&](int64_t size) { return common.apply(size); });
  return wanted;
}

// The new sizes of the chosen axes.
Dims resized(const ResizeConfig& config, const Dims& input) {
  // One of the two may turn out to be empty, but only if its size is unknown.
  const bool has_scales = config.scales.size().constant().has_value();
  const bool has_sizes = config.sizes.size().constant().has_value();
  require(!has_scales || !has_sizes, "it has both scales and sizes, but one must be empty");
  if (!has_scales && !has_sizes) return Dims(input.size());
  unify((has_scales ? config.scales : config.sizes).size(), std::ssize(input),
        has_scales ? "the numbers of scales and axes" : "the numbers of sizes and axes");
  return has_scales ? by_scales(input, config.scales)
                    : by_sizes(input, config.sizes, config.aspect);
}

// Scales and bounds decide the shapes, so they belong in the source whatever their origin.
Code number_list(Value list) {
  const std::optional<std::vector<double>> numbers = list.numbers();
  if (!numbers) return peek(list);
  std::vector<Code> items;
  for (const double number : *numbers) {
    const bool whole = number == std::floor(number) && std::abs(number) < 1e6;
    items.push_back(whole ? Code(static_cast<int64_t>(number)) : Code(static_cast<float>(number)));
  }
  return Code::braced(items);
}

void add_choice(Options& options, const char* name, const std::string& type,
                const std::string& value, const char* fallback) {
  if (value != fallback) options.add(name, Code::raw(type + "::" + value));
}

struct Resize {
  using Config = ResizeConfig;

  static Config extract_config(const Node& node) { return Config::of(node); }

  static uint64_t traits(const Config& config, [[maybe_unused]] const Node& node) {
    return config.mode == "nearest" ? trait::moves_data : 0;
  }

  static void infer_types(const Config& config, Inference& node) {
    const Value x = node.input(0);
    require(config.scales || config.sizes || x.rank() == 0, "it has neither scales nor sizes");
    require(config.mode == "nearest" || is_float(x.element()) || is_integer(x.element()),
            "the mode ", config.mode, " cannot interpolate ", x.element());
    MaybeDims shape = x.shape();
    const auto count = (config.scales ? config.scales : config.sizes).size().constant();
    if (!shape && config.axes.empty() && count && *count <= max_contents) shape = Dims(*count);
    if (!shape) return node.set_output(0, x.element(), shape);

    const Int64s axes = config.chosen_axes(shape->size());
    Dims sizes;
    for (const int64_t axis : axes) {
      sizes.push_back((*shape)[axis]);
    }
    sizes = resized(config, sizes);
    for (size_t i = 0; i < axes.size(); ++i) {
      (*shape)[axes[i]] = sizes[i];
    }
    node.set_output(0, x.element(), shape);
  }

  static void emit(const Config& config, Emitter& code) {
    const bool nearest = config.mode == "nearest";
    Options options("scales", number_list(config.scales));
    options.add("sizes", int_list(config.sizes)).add("axes", config.axes);
    if (config.sizes) add_choice(options, "aspect", "ResizeAspect", config.aspect, "stretch");
    add_choice(options, "grid", "ResizeGrid", config.grid, "half_pixel");
    if (config.roi)
      options.add("roi", number_list(config.roi)).add("outside", config.outside, 0.0F);
    if (nearest) {
      add_choice(options, "rounding", "ResizeRounding", config.rounding, "round_prefer_floor");
    } else {
      if (config.mode == "cubic") options.add("cubic_a", config.cubic_a, -0.75F);
      options.add("exclude_outside", config.exclude_outside, false);
      options.add("antialias", config.antialias, false);
    }
    include_kernel(nearest ? "resize_nearest.hpp" : "resize_smooth.hpp");
    code.call(Code::raw("resize_" + config.mode), code.input(0), options);
  }
};

void skip_transpose(Rewriter& node) {
  const std::optional<Untransposed> x = Untransposed::of(node.input(0));
  // Before an output the Transpose has nothing to cancel with, and would usually have more to move.
  if (!x || node.output().is_graph_output()) return;
  ResizeConfig config = ResizeConfig::of(node);
  const Int64s axes = x->source_axes(config.chosen_axes(x->order.size()));
  Value& list = config.scales ? config.scales : config.sizes;
  const bool known = list.rank() == 1 && (list.is_constant() || list.contents());
  if (known && axes.size() == x->order.size() && !config.roi) {
    // A list in the order of the axes reads better than one with a list of axes.
    list = node.add("Gather", {list, constant(inverse_permutation(axes))});
    config.axes.clear();
  } else {
    config.axes = axes;
  }
  const Values inputs{x->source, config.roi, config.scales, config.sizes};
  node.replace(x->restore(node, node.add(private_resize_op, inputs, config.attributes())));
}

bool runs_on_vulkan(const Node& node) {
  return ResizeConfig::of(node).mode == "nearest" || node.input(0).element() == Element::float32;
}

Entries resize_entries(const char* name, int64_t first_opset) {
  return {op<Resize>(name, since(first_opset), trait::any_float),
          rewrite("sink_through_resize", stage::layout, name, skip_transpose),
          lowering("vulkan", name, {.host_inputs = {1, 2, 3}, .supports = runs_on_vulkan})};
}

}  // namespace

ONNXCONV_PLUGIN("resize", resize_entries("Resize", 10), resize_entries("Upsample", 1),
                resize_entries(private_resize_op, 1));
