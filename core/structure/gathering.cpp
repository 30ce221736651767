#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "core/identifiers.hpp"
#include "core/structure/steps.hpp"
#include "core/structure/structure.hpp"

namespace onnxconv::core {
namespace {

// A step whose reader is this near stays where the file has it.
constexpr size_t longest_detour = 4;

// What the like steps of all layers have in common.
std::string kind_of(const Node& node) {
  std::string kind = fmt::format("{} {}", fmt::join(node.path, "/"), node.op);
  std::erase_if(kind, is_digit);
  return kind;
}

void gather(Lines& lines, const std::vector<Step>& steps) {
  // For each step, the one that it is to come before: itself, if it stays.
  std::vector<size_t> anchors(steps.size());
  std::iota(anchors.begin(), anchors.end(), 0);
  std::vector<size_t> order = anchors;
  std::unordered_map<size_t, size_t> first_readers;
  std::set<std::string> moved_kinds;
  const auto comes_sooner = [&](size_t a, size_t b) {
    return std::pair(anchors[a], a) < std::pair(anchors[b], b);
  };
  for (size_t index = steps.size(), next = index; index-- > 0;) {
    const std::span own = std::span(lines).subspan(
        steps[index].lines.begin, steps[index].lines.end - steps[index].lines.begin);
    std::optional<size_t> reader;
    for (const Line& line : own) {
      for (const Mark mark : line.marks) {
        const auto found = mark.use == Mark::Use::defines ? first_readers.find(mark.variable)
                                                          : first_readers.end();
        if (found != first_readers.end() && (!reader || comes_sooner(found->second, *reader)))
          reader = found->second;
      }
    }
    const Path& path = steps[index].node->path;
    const std::string kind = kind_of(*steps[index].node);
    const bool is_far = reader && anchors[*reader] > index + longest_detour;
    const bool stands_apart = is_far && common_depth(path, steps[*reader].node->path) >
                                            common_depth(path, steps[next].node->path);
    // In the first layer it may not stand apart, but must come where it does in the others.
    if (reader && !is_pinned(steps[index]) && (stands_apart || moved_kinds.contains(kind))) {
      moved_kinds.insert(kind);
      anchors[index] = anchors[*reader];
    } else {
      next = index;
    }
    for (const Line& line : own) {
      for (const Mark mark : line.marks) {
        size_t& first = first_readers.try_emplace(mark.variable, index).first->second;
        if (comes_sooner(index, first)) first = index;
      }
    }
  }
  std::ranges::sort(order, comes_sooner);
  reorder(lines, steps, order);
}

}  // namespace

void gather_modules(Program& program) {
  for_each_body(program.forward,
                [&](const std::vector<Step>& steps) { gather(program.forward, steps); });
}

}  // namespace onnxconv::core
