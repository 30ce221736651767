// The function that gives the file's metadata_props. They may be long, so it is not in NAME.cpp.
#include <fmt/format.h>

#include "core/emit/emit.hpp"
#include "core/emit/literals.hpp"

namespace onnxconv::core {
namespace {

// A std::string_view, in as many lines as it takes.
std::string print_text(std::string_view text) {
  constexpr size_t widest = 84;
  std::string literals;
  do {
    size_t count = 0;
    for (size_t width = 0; count < text.size() && width < widest; ++count) {
      width += string_literal(text.substr(count, 1)).size() - 2;
    }
    literals += (literals.empty() ? "" : "\n       ") + string_literal(text.substr(0, count));
    text.remove_prefix(count);
  } while (!text.empty());
  return literals + "sv";
}

}  // namespace

std::string print_metadata(const Model& model, const std::string& type) {
  const std::string head = fmt::format("onnxconv::Metadata {}::metadata() {{", type);
  if (model.metadata.empty()) return head + " return {}; }\n";
  std::string entries;
  for (const auto& [key, text] : model.metadata) {
    entries += fmt::format("      {{{},\n       {}}},\n", print_text(key), print_text(text));
  }
  return fmt::format(R"({}
  using namespace std::string_view_literals;
  static constexpr onnxconv::Metadata::Entry entries[]{{
{}  }};
  return {{entries}};
}}
)",
                     head, entries);
}

}  // namespace onnxconv::core
