// What the sizes of a block's values tell about its role.
#include <fmt/format.h>

#include <algorithm>

#include "core/structure/blocks.hpp"

namespace onnxconv::core {
namespace {

constexpr size_t fewest_steps_for_stages = 25;
constexpr size_t shortest_stage = 3;
// A window without padding shrinks an image a little, which is no new resolution.
constexpr double least_change = 1.5;

// Roughly the value of a dim, if all symbols are large.
double rough_size(const DimTable& table, Dim dim) {
  constexpr double large = 1 << 16;
  if (!dim.known()) return large;
  double sum = 0;
  for (const auto& [monomial, coefficient] : table.polynomial(dim)) {
    auto product = static_cast<double>(coefficient);
    for (const int index : monomial) {
      const Atom& atom = table.atom(index);
      const bool divides = atom.operation == OC_FLOOR_DIV || atom.operation == OC_RATIO;
      product *=
          rough_size(table, atom.a) / (divides ? std::max(rough_size(table, atom.b), 1.0) : 1);
    }
    sum += product;
  }
  return sum;
}

// The number of pixels of a value that a layer on images gave, and otherwise 0.
double pixels_of(const Program& program, const Value* value) {
  if (value == nullptr || value->producer == nullptr || !value->type.shape) return 0;
  const std::vector<int64_t>& layout = value->producer->layout;
  if (layout.size() < 3 || layout.size() != value->type.shape->size()) return 0;
  double pixels = 1;
  for (const int64_t axis : std::span(layout).subspan(2)) {
    pixels *= rough_size(*program.dims, (*value->type.shape)[static_cast<size_t>(axis)]);
  }
  return pixels;
}

// The last resolution in some lines, but for that of a global pool. It is 0 if they show none.
double resolution_of(const Flow& flow, Range range) {
  for (size_t i = range.end; i-- > range.begin;) {
    const double pixels = pixels_of(flow.program(), flow.lines()[i].shown);
    if (pixels > 1) return pixels;
  }
  return 0;
}

bool differ(double a, double b) { return a > 0 && b > 0 && std::max(a / b, b / a) >= least_change; }

// Where each stage starts, and then where the last one ends.
std::vector<size_t> find_stages(const Flow& flow, const Blocks& items) {
  std::vector<size_t> cuts{0};
  std::vector<double> seen;
  size_t end = 0;
  size_t steps = 0;
  for (size_t i = 0; i < items.size(); steps += items[i++].steps) {
    const double pixels = resolution_of(flow, items[i].lines);
    if (pixels == 0) continue;
    if (seen.empty() || differ(pixels, seen.back())) {
      if (!std::ranges::all_of(seen, [&](double other) { return differ(pixels, other); })) break;
      if (!seen.empty() && steps >= shortest_stage) {
        cuts.push_back(i);
        steps = 0;
      }
      seen.push_back(pixels);
    }
    end = i + 1;
  }
  cuts.push_back(end);
  return cuts;
}

// The end of the shortest run of items from `begin` on that reads all the stages and gives one
// value.
size_t end_of_neck(const Flow& flow, const Blocks& items, size_t begin) {
  constexpr size_t longest = 200;
  if (begin == items.size()) return begin;
  const std::vector<size_t> features =
      flow.results({items.front().lines.begin, items[begin].lines.begin});
  if (features.size() < 2) return begin;
  for (size_t end = begin + 1; end <= std::min(items.size(), begin + longest); ++end) {
    const Range range{items[begin].lines.begin, items[end - 1].lines.end};
    const auto is_done = [&](size_t feature) { return flow.readers(feature).back() < range.end; };
    if (std::ranges::all_of(features, is_done) && flow.results(range).size() == 1) return end;
  }
  return begin;
}

}  // namespace

Blocks group_stages(BlockMaker& maker, Blocks items, const Path& path) {
  size_t unnamed = 0;
  size_t named = 0;
  for (const Block& item : items) {
    (item.reason == Reason::module ? named : unnamed) += item.steps;
  }
  const bool needs_stages = unnamed >= fewest_steps_for_stages && named <= unnamed;
  const std::vector<size_t> cuts =
      needs_stages ? find_stages(maker.flow(), items) : std::vector<size_t>();
  if (cuts.size() < 3) return group_repeats(maker, std::move(items), path);
  const size_t head = end_of_neck(maker.flow(), items, cuts.back());

  Blocks result;
  const auto add = [&](size_t begin, size_t end, std::string label) {
    if (begin == end) return;
    const std::span run = std::span(items).subspan(begin, end - begin);
    Blocks inner = group_repeats(
        maker, {std::make_move_iterator(run.begin()), std::make_move_iterator(run.end())}, path);
    result.push_back(maker.join(inner, Reason::stage, path));
    result.back().label = std::move(label);
  };
  for (size_t i = 0; i + 1 < cuts.size(); ++i) {
    add(cuts[i], cuts[i + 1], i == 0 ? "stem" : fmt::format("stage{}", i));
  }
  add(cuts.back(), head, "neck");
  add(head, items.size(), "head");
  return result;
}

std::string describe_block(const Flow& flow, Range lines) {
  const Program& program = flow.program();
  const std::vector<size_t> inputs = flow.inputs(lines);
  const std::vector<size_t> results = flow.results(lines);
  if (inputs.empty()) return "";
  const Value* first = nullptr;
  bool attends = false;
  size_t matrices = 0;
  for (size_t i = lines.begin; i < lines.end; ++i) {
    const Line& line = flow.lines()[i];
    if (first == nullptr) first = line.shown;
    if (line.code != nullptr && line.code->callee().find("attention") != std::string_view::npos) {
      attends = true;
      matrices = 0;
    }
    matrices += has_matrix(program, line) ? 1 : 0;
  }
  if (attends) return matrices > 2 ? "transformer_layer" : "attention_block";

  const double before = pixels_of(program, program.variables[inputs.front()].value);
  const double after = resolution_of(flow, lines);
  const auto is_inside = [&](size_t line) { return line >= lines.begin && line < lines.end; };
  const bool forks = std::ranges::count_if(flow.readers(inputs.front()), is_inside) > 1;
  if (before > 1 && pixels_of(program, first) == 1 && matrices > 0) return "squeeze_excite";
  if (results.empty()) return "";
  const Value* result = program.variables[results.back()].value;
  if (before > 1 && pixels_of(program, result) == 1 && results.size() > 1) return "channel_gate";
  // In both layouts of an image, axis 2 runs through it.
  const auto side_of = [&](const Value* value) {
    const bool is_image = value->type.shape && value->type.shape->size() == 4;
    return is_image ? rough_size(*program.dims, (*value->type.shape)[2]) : 0;
  };
  const double from = side_of(program.variables[inputs.front()].value);
  if (after == 0 && matrices > 0 && differ(from, side_of(result)))
    return side_of(result) < from ? "downsampling_block" : "upsampling_block";
  if (differ(before, after)) return after < before ? "downsampling_block" : "upsampling_block";
  if (!forks || matrices == 0 || results.size() != 1) return "";
  return after == 0 && matrices > 1 ? "feed_forward" : "residual_block";
}

}  // namespace onnxconv::core
