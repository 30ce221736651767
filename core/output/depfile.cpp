#include "core/output/depfile.hpp"

#include "core/error.hpp"
#include "core/ir/printer.hpp"

namespace onnxconv::core {
namespace {

// A model chooses the names of its data files, and after a semicolon Make would read a command.
std::string escape(const std::filesystem::path& path, std::string_view forbidden) {
  std::string text;
  for (const char c : path.string()) {
    if (static_cast<unsigned char>(c) < ' ' || forbidden.find(c) != forbidden.npos) {
      refuse("--depfile cannot name {}, since Make gives {:?} a meaning: rename it",
             quote(path.string()), c);
    }
    if (c == ' ' || c == '#' || c == ':') text += '\\';
    if (c == '$') text += '$';
    text += c;
  }
  return text;
}

}  // namespace

std::string print_depfile(const std::filesystem::path& target,
                          const std::vector<std::filesystem::path>& prerequisites) {
  std::string text = escape(target, ";|\\=%") + ":";
  // Make reads an assignment only where "=" is in the first word after the colon or starts the
  // next.
  for (size_t i = 0; const std::filesystem::path& path : prerequisites) {
    text += " \\\n  " + escape(std::filesystem::absolute(path), i++ == 0 ? ";|\\=" : ";|\\");
  }
  return text + "\n";
}

}  // namespace onnxconv::core
