#include "core/ir/term_printer.hpp"

#include <fmt/ranges.h>

#include <span>

#include "core/error.hpp"
#include "core/identifiers.hpp"

namespace onnxconv::core {
namespace {

using Kind = Term::Kind;

// Whether a plugin's raw text is a name or a call, which no operator beside it can split.
bool is_primary(std::string_view raw) {
  int depth = 0;
  for (const char c : raw) {
    depth += static_cast<int>(c == '(');
    if (depth == 0 && !is_word_part(c) && c != ':' && c != '.') return false;
    depth -= static_cast<int>(c == ')');
  }
  return true;
}

class Printer {
 public:
  explicit Printer(const TermNames& names) : names_(names) {}

  // `tight` says that an operator stands beside it. No rule of precedence is relied on: the
  // parentheses show the order in which a formula rounds.
  std::string print(const Term& term, bool tight = false) const {
    if (std::optional<std::string> name = names_ ? names_(term) : std::nullopt) return *name;
    if (term.kind == Kind::operation) return print(*term.parts.front(), tight);
    const std::string text = spell(term);
    const bool is_raw = term.kind == Kind::text || term.kind == Kind::joined;
    const bool is_loose = term.kind == Kind::prefix || term.kind == Kind::infix ||
                          (term.kind == Kind::literal && term.text.starts_with('-'));
    return tight && (is_raw ? !is_primary(text) : is_loose) ? "(" + text + ")" : text;
  }

 private:
  std::string spell(const Term& term) const {
    const std::span parts(term.parts);
    switch (term.kind) {
      case Kind::context:
      case Kind::steps:
        return "ctx";
      case Kind::context_member:
        return "ctx." + term.text;
      case Kind::variable:
      case Kind::movable:
      case Kind::function:
        refuse("a plugin put a tensor or a function object into a formula");
      case Kind::operand:
        return fmt::format("${}", term.number);
      case Kind::joined:
        return join(parts);
      case Kind::call:
        return fmt::format("{}({})", print(*parts[0]), separate(parts.subspan(1), ", "));
      case Kind::list:
        return fmt::format("{{{}}}", separate(parts, ", "));
      case Kind::option:
        return fmt::format(".{} = {}", term.text, print(*parts[0]));
      case Kind::element:
        return fmt::format("{}[{}]", print(*parts[0]), print(*parts[1]));
      case Kind::item:
        return print(*parts[0]) + ".item()";
      case Kind::prefix:
        return term.text + print(*parts[0], true);
      case Kind::infix:
        return separate(parts, " " + term.text + " ", true);
      default:
        return term.text;
    }
  }

  std::string separate(std::span<const Term* const> parts, const std::string& separator,
                       bool tight = false) const {
    std::vector<std::string> texts;
    for (const Term* part : parts) {
      if (part->kind != Kind::implied) texts.push_back(print(*part, tight));
    }
    return fmt::format("{}", fmt::join(texts, separator));
  }

  // Raw text with formulas in it. One that is a whole argument there needs no parentheses.
  std::string join(std::span<const Term* const> parts) const {
    std::string text;
    for (size_t i = 0; i < parts.size(); ++i) {
      const bool is_raw = parts[i]->kind == Kind::text || parts[i]->kind == Kind::joined;
      const std::string_view after = i + 1 < parts.size() && parts[i + 1]->kind == Kind::text
                                         ? std::string_view(parts[i + 1]->text)
                                         : std::string_view();
      const bool is_argument = (text.ends_with('(') || text.ends_with(", ")) &&
                               (after.starts_with(')') || after.starts_with(','));
      text += print(*parts[i], !is_raw && !is_argument);
    }
    return text;
  }

  const TermNames& names_;
};

}  // namespace

std::string print_term(const Term& term, const TermNames& names) {
  return Printer(names).print(term);
}

}  // namespace onnxconv::core
