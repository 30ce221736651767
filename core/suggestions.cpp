#include "core/suggestions.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "core/ir/printer.hpp"

namespace onnxconv::core {
namespace {

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 0; j < b.size(); ++j) {
      const size_t best =
          std::min({row[j] + 1, row[j + 1] + 1, diagonal + (letter == b[j] ? 0 : 1)});
      diagonal = std::exchange(row[j + 1], best);
    }
  }
  return row.back();
}

}  // namespace

std::string suggest(const std::string& given, const std::set<std::string>& names) {
  constexpr size_t most = 5;
  std::set<std::pair<size_t, std::string>> near;
  for (const std::string& name : names) {
    // Two letters that are swapped count as two edits.
    const size_t distance =
        std::ranges::is_permutation(given, name) ? 1 : edit_distance(given, name);
    const bool holds = !given.empty() && name.find(given) != std::string::npos;
    if (holds || 3 * distance <= given.size()) near.emplace(distance, name);
  }
  std::vector<std::string> nearest;
  for (const auto& [distance, name] : near) {
    if (nearest.size() < most) nearest.push_back(quote(name));
  }
  return nearest.empty() ? "" : fmt::format(" Did you mean {}?", fmt::join(nearest, " or "));
}

}  // namespace onnxconv::core
