// The ten Reduce ops.
#include <algorithm>
#include <array>

#include "onnxconv/sdk/layout.hpp"
#include "reduction.hpp"

using namespace onnxconv::sdk;

MaybeDims reduced_shape(const MaybeDims& shape, const Int64s& axes, bool keep_dims) {
  if (!shape) return std::nullopt;
  const std::vector<bool> reduced = named_axes(axes, shape->size());
  Dims result;
  for (size_t axis = 0; axis < shape->size(); ++axis) {
    if (!reduced[axis] || keep_dims) result.push_back(reduced[axis] ? 1 : (*shape)[axis]);
  }
  return result;
}

namespace {

struct Kind {
  const char* op;
  const char* kernel;
  /// Whether reducing a single element gives that element.
  bool keeps_single;
  /// For the ops that fold.
  Dim (*combine)(Dim, Dim) = nullptr;
};

constexpr std::array kinds{
    Kind{"ReduceSum", "reduce_sum", true, [](Dim a, Dim b) { return a + b; }},
    Kind{"ReduceProd", "reduce_prod", true, [](Dim a, Dim b) { return a * b; }},
    Kind{"ReduceMax", "reduce_max", true, max},
    Kind{"ReduceMin", "reduce_min", true, min},
    Kind{"ReduceMean", "reduce_mean", true},
    Kind{"ReduceLogSumExp", "reduce_log_sum_exp", true},
    Kind{"ReduceLogSum", "reduce_log_sum", false},
    Kind{"ReduceSumSquare", "reduce_sum_square", false},
    Kind{"ReduceL1", "reduce_l1", false},
    Kind{"ReduceL2", "reduce_l2", false}};

// The position in the result to which each element of the input goes.
std::vector<size_t> destinations(const Int64s& shape, const std::vector<bool>& reduced) {
  std::vector<size_t> positions{0};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const auto size = static_cast<size_t>(shape[axis]);
    std::vector<size_t> next;
    for (const size_t position : positions) {
      for (size_t i = 0; i < size; ++i) {
        next.push_back(reduced[axis] ? position : position * size + i);
      }
    }
    positions = next;
  }
  return positions;
}

struct Reduce {
  struct Config {
    Kind kind;
    /// Absent if it is known to be empty.
    Value axes;
    bool keep_dims;
    bool noop_with_empty_axes;

    /// The axes that are reduced in `x`, if they are known.
    std::optional<Int64s> axes_of(Value x) const {
      if (!axes && noop_with_empty_axes) return Int64s();
      return axes_or_first(axes, x.rank() ? Dim(x.rank().value_or(0)) : Dim());
    }
  };

  static Config extract_config(const Node& node) {
    const std::string name = node.op();
    const Value axes = node.attribute_or_input("axes", 1, name == "ReduceSum" ? 13 : 18);
    return {*std::find_if(kinds.begin(), kinds.end(), [&](const Kind& k) { return k.op == name; }),
            unless_empty(axes), node.get<bool>("keepdims", true),
            node.get<bool>("noop_with_empty_axes", false)};
  }

  static MaybeDims output_shape(const Config& config, Value x) {
    MaybeDims shape = x.shape();
    if (const auto axes = config.axes_of(x)) return reduced_shape(shape, *axes, config.keep_dims);
    if (!shape) return config.axes || config.keep_dims ? MaybeDims() : Dims();
    if (config.keep_dims) {
      std::replace_if(shape->begin(), shape->end(), [](Dim dim) { return dim != 1; }, Dim());
      return shape;
    }
    // Several may name the same axis.
    if (config.axes.size() != 1 || shape->empty()) return std::nullopt;
    return Dims(shape->size() - 1);
  }

  static void infer_types(const Config& config, Inference& node) {
    node.set_output(0, node.input(0).element(), output_shape(config, node.input(0)));
  }

  static void fold(const Config& config, Folding& node) {
    const Value x = node.input(0);
    if (config.kind.keeps_single && node.output().size() == x.size()) return node.keep_elements(x);
    const MaybeDims contents = x.contents();
    const std::optional<Int64s> axes = config.axes_of(x);
    if (config.kind.combine == nullptr || !contents || !axes || x.is_learned()) return;
    if (contents->empty()) {
      // The size of a scalar is the product of its empty shape.
      if (node.is("ReduceProd") && node.output().size() == 1) node.set_output(0, Dims{1});
      return;
    }
    const Int64s shape = constants(x.shape()).value_or(Int64s());
    const std::vector<size_t> positions = destinations(shape, named_axes(*axes, shape.size()));
    Dims totals;
    for (size_t i = 0; i < positions.size(); ++i) {
      if (positions[i] == totals.size()) {
        totals.push_back((*contents)[i]);
      } else {
        Dim& total = totals[positions[i]];
        total = stored_as(x.element(), config.kind.combine(total, (*contents)[i]));
      }
    }
    node.set_output(0, totals);
  }

  static void emit(const Config& config, Emitter& code) {
    Options options("axes", int_list(config.axes));
    options.add("keep_dims", config.keep_dims, true);
    if (!config.axes.size().constant()) {
      options.add("noop_with_empty_axes", config.noop_with_empty_axes, false);
    }
    code.call(config.kind.kernel, code.input(0), options);
  }
};

void skip_transpose(Rewriter& node) {
  const std::optional<Untransposed> x = Untransposed::of(node.input(0));
  const Reduce::Config config = Reduce::extract_config(node);
  const Int64s given = config.axes_of(node.input(0)).value_or(Int64s());
  if (!x || given.empty()) return;
  Int64s axes = x->source_axes(given);
  std::sort(axes.begin(), axes.end());
  axes.erase(std::unique(axes.begin(), axes.end()), axes.end());
  const Value result =
      node.add(node.op(), {x->source, constant(axes)}, {{"keepdims", config.keep_dims ? 1 : 0}});
  node.replace(x->restore(node, result, config.keep_dims ? Int64s() : axes));
}

Entries reduce_entries() {
  Entries entries;
  for (const Kind& kind : kinds) {
    entries += op<Reduce>(kind.op, since(1), trait::any_float);
    entries += vulkan_lowering(kind.op);
    entries += rewrite("sink_through_reduction", stage::layout, kind.op, skip_transpose);
  }
  return entries;
}

}  // namespace

ONNXCONV_PLUGIN("reduce", reduce_entries(), arg_max_entries());
