// NAME_metadata.hpp, which keeps the file's metadata_props out of the source, since they may be
// long.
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

std::string print_function(const Model& model, const std::string& type) {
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

}  // namespace

void add_metadata(const Model& model, Generated& generated) {
  generated.companions[generated.name + "_metadata.hpp"] = fmt::format(
      R"(// {}. The metadata_props of the model's file, as a part of {}.cpp.
namespace onnxconv::models {{

{}
}}  // namespace onnxconv::models
)",
      generated_by, generated.name, print_function(model, generated.class_name));
}

}  // namespace onnxconv::core
