// The blocks that the flow of values shows where the file names none.
#include <algorithm>
#include <numeric>
#include <tuple>

#include "core/structure/blocks.hpp"

namespace onnxconv::core {
namespace {

constexpr size_t shortest_residual = 3;
constexpr size_t longest_residual = 48;
constexpr size_t longest_period = 256;
// One step is worth a loop from this many copies on.
constexpr size_t fewest_single_steps = 4;
constexpr size_t shortest_unmistakable = 6;

Range range_of(std::span<const Block> items) {
  return {items.front().lines.begin, items.back().lines.end};
}

// How many items from the first on make a residual block, or 0.
size_t residual_size(const Flow& flow, std::span<const Block> items) {
  const Program& program = flow.program();
  const auto is_beside = [&](size_t input) {
    const Variable& variable = program.variables[input];
    return variable.is_shared || variable.node == nullptr;
  };
  std::vector<size_t> forks = flow.inputs(items.front().lines);
  std::erase_if(forks, [&](size_t input) {
    const std::vector<size_t>& readers = flow.readers(input);
    return readers.size() < 2 || readers.front() < items.front().lines.begin;
  });
  if (forks.size() != 1) return 0;
  const size_t last_reader = flow.readers(forks.front()).back();
  for (size_t size = 2; size <= std::min(items.size(), longest_residual); ++size) {
    if (items[size - 1].reason == Reason::module || items[size - 1].reason == Reason::side)
      return 0;
    const Range range = range_of(items.first(size));
    if (range.end <= last_reader || flow.results(range).size() != 1) continue;
    std::vector<size_t> others = flow.inputs(range);
    std::erase(others, forks.front());
    return size >= shortest_residual && std::ranges::all_of(others, is_beside) ? size : 0;
  }
  return 0;
}

struct Run {
  size_t begin;
  size_t end;
  size_t period;
  size_t gain = 0;

  size_t count() const { return (end - begin) / period; }
};

// The longest stretches in which the keys repeat with each period, the most useful first.
std::vector<Run> find_runs(const Blocks& items) {
  std::vector<size_t> keys;
  std::vector<size_t> steps_before{0};
  for (const Block& item : items) {
    keys.push_back(item.key);
    steps_before.push_back(steps_before.back() + item.steps);
  }
  std::vector<Run> runs;
  for (size_t period = 1; period <= std::min(keys.size() / 2, longest_period); ++period) {
    for (size_t begin = 0; begin + period < keys.size(); ++begin) {
      size_t end = begin;
      while (end + period < keys.size() && keys[end] == keys[end + period]) {
        ++end;
      }
      Run run{begin, end + period, period};
      if (run.count() > 1) {
        run.gain = (run.count() - 1) * (steps_before[begin + period] - steps_before[begin]);
        runs.push_back(run);
      }
      begin = end;
    }
  }
  std::ranges::stable_sort(runs, std::greater(), &Run::gain);
  return runs;
}

// Starts a run where the fewest values cross from one period to the next, and then at a fork.
Run best_phase(const Flow& flow, std::span<const Block> items, const Run& run) {
  Run best = run;
  std::optional<std::tuple<size_t, size_t, bool>> least;
  for (size_t shift = 0; shift < run.period; ++shift) {
    const Run other{run.begin + shift, run.end, run.period};
    if (other.count() < 2) break;
    const std::span period = items.subspan(other.begin, other.period);
    const std::tuple cost(flow.results(range_of(period)).size(), run.count() - other.count(),
                          period.front().is_step);
    if (least && *least <= cost) continue;
    least = cost;
    best = other;
  }
  best.end = best.begin + best.count() * best.period;
  return best;
}

// Whether only the next period reads what each one gives, and all have the same numbers.
struct Regularity {
  bool is_chain = true;
  bool has_same_numbers = true;
};

Regularity regularity_of(const Flow& flow, std::span<const Block> items, size_t period) {
  Regularity found;
  for (size_t i = period; i < items.size(); ++i) {
    found.has_same_numbers =
        found.has_same_numbers && items[i].numbers == items[i - period].numbers;
    if (i % period != 0) continue;
    for (const size_t result : flow.results(range_of(items.subspan(i - period, period)))) {
      found.is_chain =
          found.is_chain && flow.readers(result).back() < items[i + period - 1].lines.end;
    }
  }
  return found;
}

// Steps that happen to come in the same order twice are no block. Blocks need none around them,
// unless that gives a loop.
bool is_worthwhile(const Flow& flow, std::span<const Block> items, size_t period) {
  const auto [is_chain, has_same_numbers] = regularity_of(flow, items, period);
  const size_t count = items.size() / period;
  const std::span first = items.first(period);
  if (period == 1) return !first.front().is_step || (is_chain && count >= fewest_single_steps);
  const bool has_blocks = !std::ranges::all_of(first, &Block::is_step);
  size_t steps = 0;
  for (const Block& item : first) {
    steps += item.steps;
  }
  if (has_blocks && count == 2 && steps < shortest_unmistakable) return false;
  return has_blocks ? is_chain && (has_same_numbers || count >= fewest_single_steps)
                    : has_same_numbers || count > 2 || period >= shortest_unmistakable;
}

// The runs that do not overlap, by their starts.
std::map<size_t, Run> choose_runs(const Flow& flow, std::span<const Block> items,
                                  const std::vector<Run>& runs) {
  std::map<size_t, Run> chosen;
  for (Run run : runs) {
    auto next = chosen.upper_bound(run.begin);
    if (next != chosen.begin()) run.begin = std::max(run.begin, std::prev(next)->second.end);
    if (next != chosen.end()) run.end = std::min(run.end, next->second.begin);
    if (run.begin >= run.end || run.count() < 2) continue;
    run = best_phase(flow, items, run);
    const std::span all = items.subspan(run.begin, run.end - run.begin);
    if (is_worthwhile(flow, all, run.period)) chosen.emplace(run.begin, run);
  }
  return chosen;
}

}  // namespace

Blocks group_residuals(BlockMaker& maker, Blocks items, const Path& path) {
  Blocks result;
  for (std::span rest(items); !rest.empty();) {
    const size_t size = rest.front().is_step ? residual_size(maker.flow(), rest) : 0;
    if (size == 0) {
      result.push_back(std::move(rest.front()));
      rest = rest.subspan(1);
      continue;
    }
    // The first step stays apart, or the same block would be found again.
    Blocks inner =
        group_residuals(maker,
                        {std::make_move_iterator(rest.begin() + 1),
                         std::make_move_iterator(rest.begin() + static_cast<ptrdiff_t>(size))},
                        path);
    inner.insert(inner.begin(), std::move(rest.front()));
    if (2 * size > longest_residual) inner = group_repeats(maker, std::move(inner), path);
    result.push_back(maker.join(inner, Reason::shape, path));
    rest = rest.subspan(size);
  }
  return result;
}

Blocks group_repeats(BlockMaker& maker, Blocks items, const Path& path) {
  const std::map<size_t, Run> runs = choose_runs(maker.flow(), items, find_runs(items));
  Blocks result;
  for (size_t i = 0; i < items.size();) {
    const auto found = runs.find(i);
    if (found == runs.end() || (found->second.period == 1 && !items[i].is_step)) {
      result.push_back(std::move(items[i++]));
      continue;
    }
    for (const Run& run = found->second; i < run.end; i += run.period) {
      const auto first = std::make_move_iterator(items.begin() + static_cast<ptrdiff_t>(i));
      Blocks inner =
          group_repeats(maker, {first, first + static_cast<ptrdiff_t>(run.period)}, path);
      result.push_back(maker.join(inner, Reason::shape, path));
    }
  }
  return result;
}

}  // namespace onnxconv::core
