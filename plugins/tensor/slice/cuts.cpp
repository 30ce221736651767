#include "cuts.hpp"

#include <algorithm>
#include <numeric>

namespace onnxconv::sdk {
namespace {

// No tensor has a dim this large, and arithmetic on larger bounds could overflow.
constexpr int64_t beyond_any_dim = int64_t{1} << 49;

Dim position(Dim bound, Dim size, Dim low, Dim high) {
  bound = min(max(bound, -beyond_any_dim), beyond_any_dim);
  return select(less(bound, 0), min(max(bound + size, low), high), min(bound, high));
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
  const Dim distance =
      position(end, size, stride > 0 ? 0 : -1, last) - position(start, size, 0, last);
  return max(ceil_div(distance, stride), 0);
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
  std::optional<Int64s> named = axes.ints();
  if (const MaybeDims listed = entries(starts); listed && (!axes || axes.size() == 0)) {
    named.emplace(listed->size());
    std::iota(named->begin(), named->end(), 0);
  }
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
    // Exporters with 32-bit indices write this for an open end.
    result.push_back({axis, first[i], last[i] == INT32_MAX ? INT64_MAX : last[i], strides[i]});
  }
  return result;
}

std::optional<std::vector<AxisCut>> SliceOperands::known_cuts() const {
  std::optional<std::vector<AxisCut>> all = cuts();
  if (!all || !std::all_of(all->begin(), all->end(), std::mem_fn(&AxisCut::known))) return {};
  std::erase_if(*all, [&](const AxisCut& cut) { return cut.keeps_all(input.dim(cut.axis)); });
  return all;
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
