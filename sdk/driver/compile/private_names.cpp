#include "sdk/driver/compile/private_names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>
#include <sstream>
#include <string_view>

#include "core/identifiers.hpp"

namespace onnxconv::driver {
namespace {

using Names = std::set<std::string, std::less<>>;

// The runs of letters, digits and underscores.
std::vector<std::string_view> words_in(std::string_view line) {
  std::vector<std::string_view> words;
  for (const auto* start = line.begin(); start != line.end();) {
    const auto* end = std::find_if_not(start, line.end(), core::is_word_part);
    if (end != start) words.emplace_back(start, end);
    start = std::find_if(end, line.end(), core::is_word_part);
  }
  return words;
}

// Mach-O puts another underscore before each name.
bool is_mangled(std::string_view word) { return word.starts_with("_Z") || word.starts_with("__Z"); }

bool is_directive(std::string_view line, std::string_view name) {
  return line.substr(std::min(line.find_first_not_of(" \t"), line.size())).starts_with(name);
}

// The name that a line defines as a label, an alias or a group of sections, or nothing.
std::string_view defined_by(std::string_view line) {
  if (line.find("_Z") == line.npos) return {};
  const std::vector<std::string_view> words = words_in(line);
  if (is_mangled(line)) {
    const std::string_view rest = line.substr(words[0].size());
    return rest.starts_with(':') || rest.starts_with(" =") ? words[0] : "";
  }
  if (is_directive(line, ".set") && is_mangled(words[1])) return words[1];
  const auto group = std::ranges::find(words, "comdat");
  if (!is_directive(line, ".section") || group == words.end()) return {};
  const std::string_view name = *(group - 1);
  return is_mangled(name) && *(name.data() - 1) == ',' ? name : "";
}

std::string renamed(std::string_view line, const Names& names, const std::string& suffix) {
  // A model's text stays as it is.
  if (line.find("_Z") == line.npos || is_directive(line, ".asci") ||
      is_directive(line, ".string")) {
    return std::string(line);
  }
  std::string result;
  const char* copied = line.data();
  for (const std::string_view word : words_in(line)) {
    if (!names.contains(word)) continue;
    result.append(copied, word.end()).append(".").append(suffix);
    copied = word.end();
  }
  return result.append(copied, line.end());
}

// Those with a priority, such as a sanitizer's, stay with the loader.
bool lists_initializers(std::string_view line) {
  if (!is_directive(line, ".section")) return false;
  return std::ranges::any_of(std::array{".init_array,", ".ctors,", "__mod_init_func,"},
                             [&](const char* name) { return line.find(name) != line.npos; });
}

bool is_pointer(std::string_view line) {
  return is_directive(line, ".quad") || is_directive(line, ".xword") || is_directive(line, ".long");
}

class Editor {
 public:
  Editor(const Names& names, const std::string& suffix) : names_(names), suffix_(suffix) {}

  void add(const std::string& assembly) {
    std::string text;
    std::string section;
    std::istringstream lines(assembly);
    for (std::string line; std::getline(lines, line);) {
      line = renamed(line, names_, suffix_);
      if (lists_initializers(line)) {
        section = line;
      } else if (!section.empty() && is_pointer(line)) {
        line = expose(line.substr(line.find_last_of(" \t") + 1), section);
      } else if (!is_directive(line, ".p2align") && !is_directive(line, ".align")) {
        section.clear();
      }
      text += line + "\n";
    }
    result.assemblies.push_back(std::move(text));
  }

  PrivateBuild result;

 private:
  // An inline variable's initializer is in every object that has the variable. The linker keeps
  // one of those, so all get the same name.
  std::string expose(const std::string& function, const std::string& section) {
    const std::vector<std::string_view> words = words_in(section);
    const auto variable = std::ranges::find_if(words, is_mangled);
    const std::string name =
        fmt::format("onnxconv_initialize_{}_{}", suffix_,
                    variable != words.end() ? std::string(*variable)
                                            : std::to_string(result.initializers.size()));
    if (std::ranges::count(result.initializers, name) == 0) result.initializers.push_back(name);
    const bool is_mach_o = section.find("__mod_init_func") != section.npos;
    return fmt::format(".globl {0}{1}\n.set {0}{1}, {2}", is_mach_o ? "_" : "", name, function);
  }

  const Names& names_;
  const std::string& suffix_;
};

}  // namespace

PrivateBuild with_private_names(const std::vector<std::string>& assemblies,
                                const std::string& suffix) {
  Names names;
  for (const std::string& assembly : assemblies) {
    std::istringstream lines(assembly);
    for (std::string line; std::getline(lines, line);) {
      if (const std::string_view name = defined_by(line); !name.empty()) names.emplace(name);
    }
  }
  Editor editor(names, suffix);
  for (const std::string& assembly : assemblies) {
    editor.add(assembly);
  }
  return std::move(editor.result);
}

}  // namespace onnxconv::driver
