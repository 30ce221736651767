// PyTorch exports `x[a:b, c:d] = values` as a ScatterND whose indices list every position. This
// finds the slice again, so that the indices are never built.
#include "cuts.hpp"
#include "onnxconv/sdk/reshaping.hpp"
#include "onnxconv/sdk/scalars.hpp"

namespace onnxconv::sdk {
namespace {

// It has the inputs of a Slice, and then the values.
struct AssignSlice {
  static constexpr const char* name = "onnxconv::AssignSlice";
  using Config = SliceOperands;

  static Config extract_config(const Node& node) { return SliceOperands(node); }

  static void infer_types(const Config& config, Inference& node) {
    node.set_output(0, config.input.type());
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("assign_slice.hpp");
    code.call("assign_slice", config.input, Code::braced(cuts_code(*config.known_cuts())),
              operand(code.input(5)));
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

// What broadcasts to these values.
Value before_broadcast(Value values) {
  if (values.producer().is("Expand")) return values.producer().input(0);
  const Node source = before_reshapes(values).producer();
  if (!source.is("ConstantOfShape")) return values;
  return reshaped(source.get<Value>("value", constant(Element::float32, {}, {0})), {});
}

void recognize_assignment(Rewriter& node) {
  const Value data = node.input(0);
  const Node concat = node.input(1).producer();
  if (!concat.is("Concat") || !data.shape() || !node.input(1).shape()) return;
  const size_t depth = concat.inputs().size();
  const Dims grid = slice(*node.input(1).shape(), 0, depth);
  if (node.input(1).shape() != join(grid, {static_cast<int64_t>(depth)}) || grid.size() != depth ||
      normalize_axis(concat.get<int64_t>("axis", 1), depth + 1) != depth ||
      node.input(2).shape() != join(grid, slice(*data.shape(), depth)) ||
      depth > data.shape()->size() || node.get<std::string>("reduction", "none") != "none") {
    return;
  }
  std::vector<AxisCut> cuts;
  for (size_t k = 0; k < depth; ++k) {
    const auto axis = static_cast<int64_t>(k);
    const Value line = concat.input(k).dim(-1) == 1 ? grid_line(concat.input(k), grid, k) : Value();
    const std::optional<AxisCut> cut = line ? cut_of(line, axis, data.dim(axis)) : std::nullopt;
    if (!cut) return;
    cuts.push_back(*cut);
  }
  Values inputs = slice_inputs(data, cuts);
  inputs.push_back(before_broadcast(node.input(2)));
  node.replace(node.add(AssignSlice::name, inputs));
}

}  // namespace

Entries slice_assignment() {
  return {op<AssignSlice>(AssignSlice::name, since(1)),
          rewrite("recognize_assignment", stage::recognize, "ScatterND", recognize_assignment)};
}

}  // namespace onnxconv::sdk
