#include "core/structure/skeleton.hpp"

#include <algorithm>
#include <utility>

#include "core/emit/literals.hpp"
#include "core/identifiers.hpp"

namespace onnxconv::core {
namespace {

using Kind = Term::Kind;

// A template's arguments, an array's bound and a lambda without captures need constants.
bool needs_constants(const Term& term) {
  const auto is_doubtful = [](const Term* part) {
    return part->kind == Kind::text && part->text.find_first_of("<['") != std::string::npos;
  };
  return is_doubtful(&term) ||
         (term.kind == Kind::joined && std::ranges::any_of(term.parts, is_doubtful));
}

bool keeps_state(const Line& line) {
  bool keeps = false;
  line.visit([&](const Term& term) {
    for (const char* word : {"static ", "thread_local "}) {
      keeps = keeps || (term.kind == Kind::text && term.text.find(word) != std::string::npos);
    }
  });
  return keeps;
}

size_t end_of_token(std::string_view text, size_t at) {
  const bool is_number = is_digit(text[at]);
  while (at < text.size() &&
         (is_word_part(text[at]) || (is_number && text[at] == '.') ||
          (is_number && text[at - 1] == 'e' && (text[at] == '-' || text[at] == '+')))) {
    ++at;
  }
  return at;
}

// Whether it is a literal of the type int or float.
bool is_plain_number(std::string_view token) {
  constexpr size_t longest_int = 9;
  if (!is_digit(token.front()) || token.starts_with("0x")) return false;
  return token.ends_with('F') ||
         (token.size() <= longest_int && std::ranges::all_of(token, is_digit));
}

const Term* split_text(Program& program, const Term& term, const NumberRole& role) {
  TermTable& terms = *program.terms;
  const std::string& text = term.text;
  Terms parts;
  size_t done = 0;
  for (size_t at = 0; at < text.size();) {
    if (!is_word_part(text[at])) {
      ++at;
      continue;
    }
    const size_t begin = std::exchange(at, end_of_token(text, at));
    const std::string token = text.substr(begin, at - begin);
    if (!is_plain_number(token) || (begin > 0 && text[begin - 1] == '.')) continue;
    if (begin > done) parts.push_back(terms.text(text.substr(done, begin - done)));
    parts.push_back(number_term(program, token, role));
    done = at;
  }
  if (parts.empty()) return &term;
  if (done < text.size()) parts.push_back(terms.text(text.substr(done)));
  return parts.size() == 1 ? parts.front() : terms.join(std::move(parts));
}

const Term* split(Program& program, const Term& term, NumberRole role) {
  if (term.kind == Kind::function || needs_constants(term)) return &term;
  const Term& first = term.kind == Kind::joined ? *term.parts.front() : term;
  if (term.is_option()) role = {term.text, true};
  if (term.kind == Kind::call) role.is_in_braces = false;
  if (first.kind == Kind::list || (first.kind == Kind::text && first.text.starts_with('{'))) {
    if (role.name.ends_with('s')) role.name.pop_back();
    role.is_in_braces = true;
  }
  if (term.kind == Kind::text) return split_text(program, term, role);
  Term copy = term;
  for (size_t i = term.kind == Kind::call ? 1 : 0; i < copy.parts.size(); ++i) {
    copy.parts[i] = split(program, *copy.parts[i], role);
  }
  return copy.parts == term.parts ? &term : program.terms->add(std::move(copy));
}

}  // namespace

const Term* number_term(Program& program, std::string text, const NumberRole& role) {
  std::vector<NumberRole>& roles = program.number_roles;
  const auto index = static_cast<size_t>(std::ranges::find(roles, role) - roles.begin());
  if (index == roles.size()) roles.push_back(role);
  return program.terms->add({.kind = Kind::number, .text = std::move(text), .number = index});
}

void split_numbers(Program& program, Line& line) {
  if (line.code != nullptr && line.form == Line::Form::step)
    line.set_code(split(program, *line.code, {}));
}

void Skeleton::add_number(size_t number) {
  const auto narrow = static_cast<uint32_t>(number);
  key_.append(reinterpret_cast<const char*>(&narrow), sizeof(narrow));
}

void Skeleton::add(const Line& line) {
  if (detail_ != Detail::exact && program_.is_dim(line)) return;
  key_ += {'\n', static_cast<char>(line.form), static_cast<char>(line.kind),
           static_cast<char>(line.is_counted), static_cast<char>(line.is_glue)};
  add_number(line.results.size());
  for (const size_t result : line.results) {
    add_variable(result);
  }
  line.visit([&](const Term& term) { add_term(term); });
  // Two steps must not come to share such a variable.
  if (line.node != nullptr && keeps_state(line)) add_number(line.node->id);
}

void Skeleton::add_term(const Term& term) {
  key_ += static_cast<char>(term.is_option() ? Kind::option : term.kind);
  const bool is_implied = implied_terms_ > 0 || term.kind == Kind::implied;
  if (is_implied) implied_terms_ = std::max<size_t>(implied_terms_, 1) - 1 + term.parts.size();
  if (term.is_variable()) {
    add_variable(term.number);
  } else if (term.kind == Kind::number) {
    key_ += is_float(term) ? 'f' : 'i';
    numbers_.push_back({&term, is_implied});
  } else if (term.kind == Kind::function || term.parts.empty()) {
    add_number(term.index);
  } else {
    key_ += term.text + '\0';
    add_number(term.parts.size());
  }
}

void Skeleton::add_variable(size_t index) {
  using enum Variable::Kind;
  const Variable& variable = program_.variables[index];
  // The struct of weights has one type for a member that is stored and for one that is not.
  key_ += static_cast<char>(variable.kind == derived ? weight : variable.kind);
  if (variable.kind == function) return add_number(program_.functions[variable.index].original);
  if (variable.kind == slot) key_ += variable.slot->field + '\0';
  if (detail_ == Detail::calls || (variable.kind == dim && detail_ != Detail::exact)) return;
  const auto [entry, is_new] = ordinals_.try_emplace(index, ordinals_.size());
  add_number(entry->second);
  if (!is_new) return;
  key_ += variable.type + '\0';
  if (variable.value != nullptr) {
    const bool is_packed = variable.kind == weight;
    key_ +=
        (is_packed ? spell_weight_type(*variable.value) : spell_type(variable.value->type)) + '\0';
  }
  add_number(variable.callees.size());
}

}  // namespace onnxconv::core
