// Makes one step of successive slices, and of the slices and joins that exporters write for a roll.
#include <algorithm>

#include "cuts.hpp"
#include "onnxconv/sdk/lowering.hpp"

namespace onnxconv::sdk {
namespace {

// Its second input holds, for every axis, the entry that comes first.
struct Roll : NoConfig {
  static constexpr const char* name = "onnxconv::Roll";

  static void infer_types(const Config&, Inference& node) {
    node.set_output(0, node.input(0).type());
  }

  static void emit(const Config&, Emitter& code) {
    include_kernel("roll.hpp");
    code.call("roll", code.input(0), int_list(code.input(1)));
  }
};

std::optional<std::vector<AxisCut>> cuts_of(Node node) {
  if (!node.is("Slice") || !node.input(0).rank()) return std::nullopt;
  return SliceOperands(node).known_cuts();
}

void merge_slices(Rewriter& node) {
  const Node first = node.input(0).producer();
  const auto cuts = cuts_of(first);
  const auto later = cuts_of(node);
  if (!cuts || !later) return;
  const std::vector<Node> users = node.input(0).users();
  if (!std::all_of(users.begin(), users.end(), [](Node user) { return user.is("Slice"); })) return;
  if (const auto both = combined(*cuts, *later)) {
    node.replace(node.add("Slice", slice_inputs(first.input(0), *both)));
  }
}

// The cut of a Slice that has only one, on this axis and without gaps.
std::optional<AxisCut> plain_cut(Node node, size_t axis) {
  const auto cuts = cuts_of(node);
  if (!cuts || cuts->size() != 1 || !node.output().has_one_user()) return std::nullopt;
  const AxisCut cut = cuts->front();
  return cut.axis == static_cast<int64_t>(axis) && cut.step == 1 ? std::optional(cut)
                                                                 : std::nullopt;
}

// Concat(x[start:], x[:start]).
void recognize_roll(Rewriter& node) {
  const Node tail = node.input(0).producer();
  const Node head = node.input(1).producer();
  Value source = tail.input(0);
  if (node.inputs().size() != 2 || !tail.is("Slice") || source != head.input(0)) return;
  const auto rank = static_cast<size_t>(source.rank().value_or(0));
  if (rank == 0) return;
  const size_t axis = normalize_axis(node.get<int64_t>("axis", 1), rank);
  const std::optional<AxisCut> back = plain_cut(tail, axis);
  const std::optional<AxisCut> front = plain_cut(head, axis);
  if (!back || !front || front->start != 0 || front->end != back->start) return;
  if (less(back->end, source.dim(back->axis)) != 0) return;

  Dims starts(rank, 0);
  const Node earlier = source.producer();
  if (earlier.is(Roll::name) && source.users().size() == 2 && !source.is_graph_output()) {
    if (const Dims rolled = *earlier.input(1).contents(); rolled[axis] == 0) {
      starts = rolled;
      source = earlier.input(0);
    }
  }
  starts[axis] = back->start;
  node.replace(node.add(Roll::name, {source, symbolic(starts)}));
}

}  // namespace

Entries slice_rewrites() {
  // A roll is recognised last, so that no other rewrite needs to know the op.
  return {op<Roll>(Roll::name, since(1), trait::moves_data),
          lowering("vulkan", Roll::name, {.host_inputs = {1}}),
          rewrite("merge_slices", stage::tidy, "Slice", merge_slices),
          rewrite("recognize_roll", stage::finish, "Concat", recognize_roll)};
}

}  // namespace onnxconv::sdk
