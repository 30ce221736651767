#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "core/emit/names.hpp"
#include "core/structure/steps.hpp"
#include "core/structure/structure.hpp"

namespace onnxconv::core {
namespace {

// Readers that are nearer than this lie in one block, as those for a query and a key do.
constexpr size_t nearest_shared_readers = 7;
// Work on sizes alone is worth moving from this many steps on, even if it has one reader.
constexpr size_t shortest_fixed_work = 6;

bool lies_in(const Path& path, const Path& module) {
  return common_depth(path, module) == module.size();
}

Path common_module(const Path& a, const Path& b) {
  return {a.begin(), std::ranges::mismatch(a, b).in1};
}

class Hoister {
 public:
  Hoister(Program& program, const std::unordered_map<size_t, size_t>& last_uses,
          const std::vector<Step>& steps)
      : program_(program), lines_(program.forward), steps_(steps) {
    std::unordered_map<size_t, size_t> makers;
    for (const Step& step : steps) {
      add(step, makers);
    }
    for (const auto& [variable, maker] : makers) {
      items_[maker].is_pinned |= last_uses.at(variable) >= steps.back().lines.end;
    }
  }

  void run() {
    std::vector<size_t> places(items_.size());
    std::ranges::generate(places, [next = size_t{0}]() mutable { return 2 * next++ + 1; });
    for (const std::vector<size_t>& group : find_groups()) {
      const std::optional<Path> module = home_of(group);
      if (!module) continue;
      const size_t place = 2 * earliest(group, *module);
      const Path* path = &program_.paths.emplace_back(*module);
      for (const size_t index : group) {
        places[index] = place;
        for (size_t i = items_[index].lines.begin; i < items_[index].lines.end; ++i) {
          lines_[i].path = path;
          lines_[i].side = program_.paths.size();
        }
      }
    }
    move_to(places);
  }

 private:
  struct Item : Step {
    std::vector<size_t> needs{};
    std::vector<size_t> readers{};
    /// Whether it depends on a product with weights, or else on no tensor from outside.
    bool is_trunk = false;
    bool is_fixed = true;
    bool is_pinned = false;
    bool is_shared = false;
    bool is_side = false;
  };

  void add(const Step& step, std::unordered_map<size_t, size_t>& makers) {
    const size_t index = items_.size();
    Item item{step};
    item.is_pinned = is_pinned(step);
    for (size_t i = step.lines.begin; i < step.lines.end; ++i) {
      const bool multiplies = has_matrix(program_, lines_[i]);
      for (const Mark mark : lines_[i].marks) {
        const Variable& variable = program_.variables[mark.variable];
        if (mark.use == Mark::Use::defines) makers[mark.variable] = index;
        const auto maker = makers.find(mark.variable);
        if (maker != makers.end() && maker->second == index) continue;
        if (maker != makers.end()) item.needs.push_back(maker->second);
        const Item* source = maker != makers.end() ? &items_[maker->second] : nullptr;
        const bool is_tensor = variable.value != nullptr && !variable.is_member();
        item.is_fixed = item.is_fixed && (source != nullptr ? source->is_fixed : !is_tensor);
        if (!is_tensor) continue;
        item.is_trunk = item.is_trunk || (source != nullptr && source->is_trunk) ||
                        (multiplies && element_type(variable.value->type.element).is_float);
        note_reader(mark.variable, index, *step.node,
                    maker != makers.end() ? maker->second : index);
      }
    }
    for (const size_t need : item.needs) {
      items_[need].readers.push_back(index);
    }
    items_.push_back(std::move(item));
  }

  void note_reader(size_t variable, size_t reader, const Node& node, size_t maker) {
    const size_t first = first_readers_.try_emplace(variable, reader).first->second;
    if (reader - first < nearest_shared_readers || items_[first].node->op != node.op) return;
    program_.variables[variable].is_shared = true;
    if (maker != reader) items_[maker].is_shared = true;
  }

  // The steps that serve only shared values or have no input, in sets that hang together.
  std::vector<std::vector<size_t>> find_groups() {
    const auto is_side = [&](size_t index) { return items_[index].is_side; };
    for (auto item = items_.rbegin(); item != items_.rend(); ++item) {
      const bool serves = !item->readers.empty() && std::ranges::all_of(item->readers, is_side);
      item->is_side =
          !item->is_trunk && !item->is_pinned && (item->is_shared || item->is_fixed || serves);
    }
    std::vector<std::vector<size_t>> groups;
    std::vector<bool> seen(items_.size());
    for (size_t first = 0; first < items_.size(); ++first) {
      if (seen[first] || !is_side(first)) continue;
      std::vector<size_t>& group = groups.emplace_back(1, first);
      seen[first] = true;
      for (size_t i = 0; i < group.size(); ++i) {
        const Item& item = items_[group[i]];
        for (const auto* neighbours : {&item.needs, &item.readers}) {
          for (const size_t other : *neighbours) {
            if (is_side(other) && !seen[other]) group.push_back(other);
            seen[other] = true;
          }
        }
      }
      std::ranges::sort(group);
    }
    return groups;
  }

  // The module at whose start a group belongs. Nothing if it is best left where it is.
  std::optional<Path> home_of(const std::vector<size_t>& group) const {
    std::optional<Path> home;
    size_t first_reader = items_.size();
    bool is_shared = false;
    for (const size_t index : group) {
      is_shared = is_shared || items_[index].is_shared;
      for (const size_t reader : items_[index].readers) {
        if (items_[reader].is_side) continue;
        const Path& path = items_[reader].node->path;
        home = home ? common_module(*home, path) : path;
        first_reader = std::min(first_reader, reader);
      }
    }
    if (!home || (!is_shared && group.size() < shortest_fixed_work)) return std::nullopt;
    const Path& served = items_[first_reader].node->path;
    if (*home == served) {
      const auto layer = std::find_if(home->rbegin(), home->rend(), is_numbered);
      if (layer != home->rend()) home->erase(std::prev(layer.base()), home->end());
    }
    // It may be a module of its own, beside those that it serves.
    const Path& own = items_[group.back()].node->path;
    const bool is_apart = own.size() > home->size() && common_depth(own, served) <= home->size();
    return is_apart || latest_need(group) > first_reader ? std::nullopt : home;
  }

  // The first place that lies after all that a group needs.
  size_t latest_need(const std::vector<size_t>& group) const {
    size_t place = 0;
    for (const size_t index : group) {
      for (const size_t need : items_[index].needs) {
        if (!items_[need].is_side) place = std::max(place, need + 1);
      }
    }
    return place;
  }

  size_t earliest(const std::vector<size_t>& group, const Path& module) {
    size_t place = module.empty() ? 0 : group.front();
    // The groups come in order, so no step is passed twice for one module.
    Range& known = module_runs_[module];
    while (place > known.end && lies_in(items_[place - 1].node->path, module)) {
      --place;
    }
    known = {place == known.end ? known.begin : place, module.empty() ? 0 : group.front()};
    return std::max(known.begin, latest_need(group));
  }

  void move_to(const std::vector<size_t>& places) {
    std::vector<size_t> order(items_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](size_t index) {
      return std::pair(places[index], lines_[items_[index].lines.begin].side);
    });
    reorder(lines_, steps_, order);
  }

  Program& program_;
  Lines& lines_;
  const std::vector<Step>& steps_;
  std::vector<Item> items_;
  std::unordered_map<size_t, size_t> first_readers_;
  /// For a module, the last run of items that was found to lie in it.
  std::map<Path, Range> module_runs_;
};

}  // namespace

void hoist_side_work(Program& program) {
  const auto last_uses = last_uses_in(program.forward);
  // Steps move only within their body, so a last use stays inside or outside of it.
  for_each_body(program.forward,
                [&](const std::vector<Step>& steps) { Hoister(program, last_uses, steps).run(); });
}

}  // namespace onnxconv::core
