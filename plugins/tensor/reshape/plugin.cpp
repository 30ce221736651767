// Reshape, Flatten and Squeeze.
#include <algorithm>

#include "onnxconv/sdk/lowering.hpp"
#include "rewrites.hpp"

using namespace onnxconv::sdk;

namespace {

// What the three ops share. Op gives its `output_shape`, in which only the inputs' symbols occur.
template <class Op>
struct SameElements {  // NOLINT(bugprone-crtp-constructor-accessibility): never constructed
  struct Config {
    Value list;      // the shape or the axes
    int64_t number;  // allowzero or the axis
  };

  static void infer_types(const Config& config, Inference& node) {
    node.set_output(0, node.input(0).element(), Op::output_shape(config, node.input(0)));
  }

  static void fold(const Config&, Folding& node) { node.keep_elements(node.input(0)); }

  static MaybeDims shape_of(const Node& node) {
    return Op::output_shape(Op::extract_config(node), node.input(0));
  }
};

struct Reshape : SameElements<Reshape> {
  static Config extract_config(const Node& node) {
    const Value shape = node.attribute_or_input("shape", 1, 5);
    if (!shape) fail("the shape is missing");
    return {shape, node.get<int64_t>("allowzero", 0)};
  }

  // Whether the entries, read as sizes, certainly make up the input.
  static bool makes_up(const Dims& pattern, Value input) {
    Dim others = 1;
    for (int64_t axis = 0; axis < std::ssize(pattern); ++axis) {
      const bool copies = pattern[axis] == 0 && input.rank() > axis;
      if (pattern[axis] != -1) others = others * (copies ? input.dim(axis) : pattern[axis]);
    }
    return others * (is_open(pattern) ? floor_div(input.size(), others) : 1) == input.size();
  }

  static bool is_open(const Dims& pattern) {
    return std::count(pattern.begin(), pattern.end(), -1) > 0;
  }

  // Whether a formula is a size, and neither a -1 nor a 0 that copies a dim. A factor of the
  // input's size is 0 only if there are no elements, and then exporters mean that size.
  static bool is_size(const Config& config, const Dims& pattern, Value input, int64_t axis) {
    const Dim entry = pattern[axis];
    const Dims dims = input.shape().value_or(Dims());
    const bool has_axis = axis < std::ssize(dims);
    if (has_axis && entry == dims[axis]) return true;
    const bool may_be_open =
        !differ(entry, -1) && !is_open(pattern) && std::count(dims.begin(), dims.end(), entry) == 0;
    const bool may_copy = config.number == 0 && (has_axis || !input.rank()) && !differ(entry, 0) &&
                          floor_div(input.size(), entry) * entry != input.size();
    return !may_be_open && !may_copy;
  }

  // The pattern, with each formula that may not be a size made unknown.
  static Dims certain_entries(const Config& config, const Dims& pattern, Value input) {
    // A size that was computed in floats or in int32 may be rounded or wrapped. But where the exact
    // ones make up the input, the model fails with any others, so the result can have those.
    Dims entries = pattern;
    std::transform(pattern.begin(), pattern.end(), entries.begin(),
                   [](Dim entry) { return entry.constant() ? entry : unrounded(entry); });
    if (makes_up(entries, input)) return entries;
    for (int64_t axis = 0; axis < std::ssize(pattern); ++axis) {
      const bool certain = pattern[axis].constant() || is_size(config, pattern, input, axis);
      entries[axis] = certain ? pattern[axis] : Dim();
    }
    return entries;
  }

  static MaybeDims output_shape(const Config& config, Value input) {
    const MaybeDims pattern = entries(config.list);
    if (!pattern) return std::nullopt;
    Dims shape = certain_entries(config, *pattern, input);
    for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
      if (shape[axis] == 0 && config.number == 0) shape[axis] = input.dim(axis);
    }
    require(std::count(shape.begin(), shape.end(), -1) <= 1, "the shape ", *pattern,
            " has more than one -1");
    if (const auto open = std::find(shape.begin(), shape.end(), -1); open != shape.end()) {
      *open = 1;
      *open = floor_div(input.size(), product(shape));
    }
    require(!differ(product(shape), input.size()), "cannot reshape ", input.type(), " to ",
            *pattern);
    return shape;
  }

  static void emit(const Config& config, Emitter& code) {
    const Value input = code.input(0);
    const MaybeDims shape = output_shape(config, input);
    const Options options = Options().add("allow_zero", config.number != 0, false);
    if (all_known(shape)) return code.call("reshape", input, *shape);
    code.call("reshape_by_pattern", input, int_list(config.list), options);
  }
};

struct Flatten : SameElements<Flatten> {
  static Config extract_config(const Node& node) { return {{}, node.get<int64_t>("axis", 1)}; }

  static MaybeDims output_shape(const Config& config, Value input) {
    const MaybeDims shape = input.shape();
    if (!shape) return Dims{config.number == 0 ? 1 : Dim(), Dim()};
    const size_t rank = shape->size();
    const size_t cut =
        config.number == std::ssize(*shape) ? rank : normalize_axis(config.number, rank);
    return Dims{product(slice(*shape, 0, cut)), product(slice(*shape, cut))};
  }

  static void emit(const Config& config, Emitter& code) {
    code.call("flatten", code.input(0), config.number);
  }
};

struct Squeeze : SameElements<Squeeze> {
  static Config extract_config(const Node& node) {
    return {node.attribute_or_input("axes", 1, 13), 0};
  }

  static MaybeDims without_ones(const Dims& shape) {
    Dims kept;
    for (const Dim dim : shape) {
      if (dim == 1) continue;
      if (!differ(dim, 1)) return std::nullopt;
      kept.push_back(dim);
    }
    return kept;
  }

  static MaybeDims output_shape(const Config& config, Value input) {
    const MaybeDims shape = input.shape();
    const MaybeDims axes = config.list ? entries(config.list) : Dims();
    if (!shape || !axes) return std::nullopt;
    if (axes->empty()) return without_ones(*shape);
    const std::optional<Int64s> known = constants(axes);
    if (!known) {
      // Several may name the same axis.
      return axes->size() == 1 && !shape->empty() ? MaybeDims(Dims(shape->size() - 1))
                                                  : std::nullopt;
    }
    const std::vector<bool> dropped = named_axes(*known, shape->size());
    Dims kept;
    for (size_t axis = 0; axis < shape->size(); ++axis) {
      require(!dropped[axis] || !differ((*shape)[axis], 1), "cannot squeeze axis ", axis, " of ",
              *shape);
      if (!dropped[axis]) kept.push_back((*shape)[axis]);
    }
    return kept;
  }

  static void emit(const Config& config, Emitter& code) {
    code.call("squeeze", code.input(0), int_list(config.list));
  }
};

}  // namespace

bool all_known(const MaybeDims& dims) {
  return dims && std::all_of(dims->begin(), dims->end(), std::mem_fn(&Dim::known));
}

MaybeDims new_shape(Node node) {
  if (node.is("Reshape")) return Reshape::shape_of(node);
  if (node.is("Flatten")) return Flatten::shape_of(node);
  if (node.is("Squeeze")) return Squeeze::shape_of(node);
  const bool is_exact =
      node.is("Unsqueeze") && node.attribute_or_input("axes", 1, 13).is_constant();
  return is_exact ? node.output().shape() : std::nullopt;
}

ONNXCONV_PLUGIN("reshape", op<Reshape>("Reshape", since(1), trait::reshapes | trait::any_float),
                op<Flatten>("Flatten", since(1), trait::reshapes | trait::any_float),
                op<Squeeze>("Squeeze", since(1), trait::reshapes | trait::any_float),
                reshape_rewrites(), lowering("vulkan", "Reshape", {.host_inputs = {1}}),
                lowering("vulkan", "Flatten"), lowering("vulkan", "Squeeze", {.host_inputs = {1}}));
