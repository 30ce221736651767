// PyTorch exports `x[a:b, c:d] = values` as a ScatterND whose indices list every position, or as
// one ScatterND for each axis, between Transposes. These rewrites find the slice again.
#include <algorithm>

#include "cuts.hpp"
#include "onnxconv/internal/reshaping.hpp"
#include "onnxconv/internal/scalars.hpp"
#include "onnxconv/sdk/layout.hpp"
#include "onnxconv/sdk/lowering.hpp"

namespace onnxconv::sdk {
namespace {

// It has the inputs of a Slice, and then the values.
struct AssignSlice {
  static constexpr const char* name = "onnxconv::AssignSlice";

  struct Config {
    SliceOperands slice;
    bool broadcasts;
  };

  static bool broadcasts(const Node& node) { return node.get<bool>("broadcasts"); }

  static Config extract_config(const Node& node) { return {SliceOperands(node), broadcasts(node)}; }

  static void infer_types(const Config& config, Inference& node) {
    node.set_output(0, config.slice.input.type());
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("assign_slice.hpp");
    code.call(config.broadcasts ? "fill_slice" : "assign_slice", config.slice.input,
              Code::braced(cuts_code(*config.slice.known_cuts())), operand(code.input(5)));
  }
};

bool counts_up_to(Value positions, Dim size) {
  const Node range = positions.producer();
  return range.is("Range") && known_item(range.input(0)) == 0 &&
         known_item(range.input(1)) == size && known_item(range.input(2)) == 1;
}

// The cut that takes these known positions, which must be in range: a slice would clamp them.
std::optional<AxisCut> cut_at(const Int64s& positions, int64_t axis, Dim size) {
  if (positions.empty() || positions.front() < 0 || less(positions.back(), size) != 1) return {};
  const int64_t step =
      positions.size() > 1 && positions[1] > positions[0] ? positions[1] - positions[0] : 1;
  for (size_t i = 1; i < positions.size(); ++i) {
    if (positions[i] <= positions[i - 1] || positions[i] - positions[i - 1] != step) return {};
  }
  return AxisCut{axis, positions.front(), positions.back() + 1, step};
}

// The cut of an axis that takes the entries in a vector of positions.
std::optional<AxisCut> cut_of(Value positions, int64_t axis, Dim size) {
  if (const std::optional<Int64s> known = positions.ints()) return cut_at(*known, axis, size);
  if (counts_up_to(positions, size)) return AxisCut{axis, 0, INT64_MAX, 1};
  const Node slice = positions.producer();
  if (!slice.is("Slice") || !counts_up_to(slice.input(0), size)) return std::nullopt;
  const auto cuts = SliceOperands(slice).known_cuts();
  if (!cuts || cuts->size() != 1) return std::nullopt;
  return AxisCut{axis, cuts->front().start, cuts->front().end, cuts->front().step};
}

// The vector that `coordinates` repeats over a grid, if it varies along this axis alone.
Value grid_line(Value coordinates, const Dims& grid, size_t axis) {
  Value line = before_reshapes(coordinates);
  Dims shape = grid;
  if (line.producer().is("Expand") && line.shape() == grid) {
    line = line.producer().input(0);
    if (!line.shape()) return {};
    shape = join(Dims(grid.size() - line.shape()->size(), 1), *line.shape());
  }
  Dims expected(grid.size(), 1);
  expected[axis] = grid[axis];
  return shape == expected ? before_reshapes(line) : Value();
}

void replace_by_assignment(Rewriter& node, Value data, const std::vector<AxisCut>& cuts,
                           Value values, bool broadcasts) {
  Values inputs = slice_inputs(data, cuts);
  inputs.push_back(values);
  node.replace(node.add(AssignSlice::name, inputs, {{"broadcasts", broadcasts}}));
}

// One tensor for each coordinate of the indices, which must form a grid with an axis for each.
Values coordinates_of(Value indices) {
  const int64_t depth = indices.rank().value_or(0) - 1;
  if (depth < 1 || indices.dim(-1) != depth) return {};
  if (depth == 1) return {indices};
  const Node concat = indices.producer();
  const Values parts = concat.is("Concat") ? concat.inputs() : Values();
  const bool stacks =
      std::ssize(parts) == depth &&
      std::all_of(parts.begin(), parts.end(), [](Value v) { return v.dim(-1) == 1; });
  return stacks ? parts : Values();
}

void recognize_assignment(Rewriter& node) {
  const Value data = node.input(0);
  const Values coordinates = coordinates_of(node.input(1));
  if (coordinates.empty() || data.rank() < std::ssize(coordinates) ||
      node.input(2).rank() != data.rank() || node.get<std::string>("reduction", "none") != "none") {
    return;
  }
  const Dims grid = slice(*node.input(1).shape(), 0, coordinates.size());
  std::vector<AxisCut> cuts;
  for (int64_t axis = 0; axis < std::ssize(coordinates); ++axis) {
    const Value line = grid_line(coordinates[axis], grid, axis);
    const std::optional<AxisCut> cut = line ? cut_of(line, axis, data.dim(axis)) : std::nullopt;
    if (!cut) return;
    cuts.push_back(*cut);
  }
  replace_by_assignment(node, data, cuts, node.input(2), false);
}

// What broadcasts to these values, if that is less.
Value before_broadcast(Value values) {
  if (values.producer().is("Expand")) return values.producer().input(0);
  const Node source = before_reshapes(values).producer();
  if (!source.is("ConstantOfShape")) return {};
  return reshaped(source.get<Value>("value", constant(Element::float32, {}, {0})), {});
}

void skip_broadcast(Rewriter& node) {
  if (const Value values = before_broadcast(node.input(5))) {
    replace_by_assignment(node, node.input(0), *SliceOperands(node).known_cuts(), values, true);
  }
}

// Transpose(assign(Transpose(x))), where the second undoes the first, assigns to other axes of x.
void assign_without_transposes(Rewriter& node) {
  const Node assign = node.input(0).producer();
  if (!assign.is(AssignSlice::name) || !node.input(0).has_one_user()) return;
  const Node first = assign.input(0).producer();
  const std::optional<Int64s> order = permutation_of(first);
  if (!order || permutation_of(node) != inverse_permutation(*order)) return;
  Value values = assign.input(5);
  if (values.rank() != 0) {
    if (values.rank() != std::ssize(*order)) return;
    values = node.copy(node, {values}).front();
  }
  std::vector<AxisCut> cuts = *SliceOperands(assign).known_cuts();
  for (AxisCut& cut : cuts) {
    cut.axis = (*order)[cut.axis];
  }
  replace_by_assignment(node, first.input(0), cuts, values, AssignSlice::broadcasts(assign));
}

// Takes a slice, assigns to a part of it, and puts it back.
void merge_assignments(Rewriter& node) {
  const Node inner = node.input(5).producer();
  if (!inner.is(AssignSlice::name) || !node.input(5).has_one_user()) return;
  const Node part = inner.input(0).producer();
  const std::vector<AxisCut> outer = *SliceOperands(node).known_cuts();
  if (!part.is("Slice") || part.input(0) != node.input(0) ||
      SliceOperands(part).known_cuts() != outer) {
    return;
  }
  if (const auto cuts = combined(outer, *SliceOperands(inner).known_cuts())) {
    replace_by_assignment(node, node.input(0), *cuts, inner.input(5),
                          AssignSlice::broadcasts(inner));
  }
}

}  // namespace

Entries slice_assignment() {
  return {op<AssignSlice>(AssignSlice::name, since(1), trait::moves_data),
          lowering("vulkan", AssignSlice::name, {.host_inputs = {1, 2, 3, 4}}),
          rewrite("recognize_assignment", stage::tidy, "ScatterND", recognize_assignment),
          rewrite("skip_broadcast", stage::tidy, AssignSlice::name, skip_broadcast),
          rewrite("assign_without_transposes", stage::tidy, "Transpose", assign_without_transposes),
          rewrite("merge_assignments", stage::tidy, AssignSlice::name, merge_assignments)};
}

}  // namespace onnxconv::sdk
