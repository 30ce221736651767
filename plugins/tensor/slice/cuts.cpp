#include "cuts.hpp"

#include <algorithm>

namespace onnxconv::sdk {
namespace {

// No tensor has a dim this large, and arithmetic on larger bounds could overflow.
constexpr int64_t beyond_any_dim = int64_t{1} << 49;

// A bound as one that counts from the start, and is at least `low`.
Dim from_start(Dim bound, Dim size, Dim low) {
  if (const std::optional<int64_t> number = bound.constant()) {
    bound = std::clamp(*number, -beyond_any_dim, beyond_any_dim);
  }
  return max(bound + less(bound, 0) * size, low);
}

Dims entries_or(Value list, size_t count, Dim fallback) {
  const Dims found =
      list && list.size() != 0 ? entries(list).value_or(Dims(count)) : Dims(count, fallback);
  require(found.size() == count, "the starts, ends, axes and steps must be equally many");
  return found;
}

}  // namespace

Dim AxisCut::length(Dim size) const {
  const std::optional<int64_t> known_step = step.constant();
  if (!known_step) return {};
  const int64_t stride = std::clamp(*known_step, -beyond_any_dim, beyond_any_dim);
  const Dim last = stride > 0 ? size : size - 1;
  const Dim first = from_start(start, size, 0);
  const Dim stop = min(from_start(end, size, stride > 0 ? 0 : -1), last);
  // The forms below are equal to the general one, and are those that cancel or broadcast best.
  if (stride == 1 && start == 0) return stop;
  if (stride > 1) return max(ceil_div(stop - first, stride), 0);
  if (stride == 1 && stop == size && start == -1) return min(size, 1);
  return max(ceil_div(stop - min(first, last), stride), 0);
}

SliceOperands::SliceOperands(const Node& slice)
    : input(slice.input(0)),
      starts(slice.attribute_or_input("starts", 1, 10)),
      ends(slice.attribute_or_input("ends", 2, 10)),
      axes(slice.attribute_or_input("axes", 3, 10)),
      steps(slice.input(4)) {
  require(starts && ends, "the starts or the ends are missing");
}

std::optional<std::vector<AxisCut>> SliceOperands::cuts() const {
  const std::optional<Int64s> named = axes_or_first(axes, starts.size());
  if (!named) return std::nullopt;
  const std::optional<int> rank = input.rank();
  if (rank) axis_flags(*named, *rank);

  const Dims first = entries_or(starts, named->size(), Dim());
  const Dims last = entries_or(ends, named->size(), Dim());
  const Dims strides = entries_or(steps, named->size(), 1);
  std::vector<AxisCut> result;
  for (size_t i = 0; i < named->size(); ++i) {
    require(strides[i] != 0, "a step must not be 0");
    const int64_t axis = (*named)[i] < 0 ? (*named)[i] + rank.value_or(0) : (*named)[i];
    // Exporters write these for an open end. The number of elements is only below the dim in an
    // empty tensor, which stays empty.
    const bool is_size = !last[i].constant() && last[i] == input.size() && less(strides[i], 0) == 0;
    const Dim end = last[i] == INT32_MAX || is_size ? INT64_MAX : last[i];
    result.push_back({axis, first[i], end, strides[i]});
  }
  return result;
}

std::optional<std::vector<AxisCut>> SliceOperands::known_cuts() const {
  std::optional<std::vector<AxisCut>> all = cuts();
  if (!all || !std::all_of(all->begin(), all->end(), std::mem_fn(&AxisCut::known))) return {};
  std::erase_if(*all, [&](const AxisCut& cut) { return cut.keeps_all(input.dim(cut.axis)); });
  return all;
}

std::optional<std::vector<AxisCut>> combined(std::vector<AxisCut> first,
                                             const std::vector<AxisCut>& second) {
  for (const AxisCut& cut : second) {
    const auto same_axis = [&](const AxisCut& other) { return other.axis == cut.axis; };
    if (std::any_of(first.begin(), first.end(), same_axis)) return std::nullopt;
    first.push_back(cut);
  }
  return first;
}

Values slice_inputs(Value input, const std::vector<AxisCut>& cuts) {
  const auto list = [&](auto field) {
    Dims entries;
    for (const AxisCut& cut : cuts) {
      entries.emplace_back(cut.*field);
    }
    return symbolic(entries);
  };
  return {input, list(&AxisCut::start), list(&AxisCut::end), list(&AxisCut::axis),
          list(&AxisCut::step)};
}

std::vector<Code> cuts_code(const std::vector<AxisCut>& cuts) {
  std::vector<Code> list;
  list.reserve(cuts.size());
  for (const AxisCut& cut : cuts) {
    list.push_back(Options("axis", cut.axis)
                       .add("start", cut.start, 0)
                       .add("end", cut.end, INT64_MAX)
                       .add("step", cut.step, 1));
  }
  return list;
}

}  // namespace onnxconv::sdk
