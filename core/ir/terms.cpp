#include "core/ir/terms.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <charconv>
#include <tuple>

#include "core/error.hpp"
#include "core/identifiers.hpp"

namespace onnxconv::core {
namespace {

using Kind = Term::Kind;

// Literals escape control characters, so text from a model never holds these.
constexpr char mark_begin = '\1';
constexpr char mark_end = '\2';

auto value_of(const Term& term) { return std::tie(term.kind, term.text, term.parts, term.number); }

size_t to_number(std::string_view digits) {
  size_t number = SIZE_MAX;
  std::from_chars(digits.begin(), digits.end(), number);
  return number;
}

size_t end_of_word(std::string_view raw, size_t begin) {
  return static_cast<size_t>(std::ranges::find_if_not(raw.substr(begin), is_word_part) -
                             raw.begin());
}

size_t end_of_string(std::string_view raw, size_t quote) {
  size_t at = quote + 1;
  while (at < raw.size() && raw[at] != '"') {
    at += raw[at] == '\\' ? 2 : 1;
  }
  return std::min(at + 1, raw.size());
}

// What starts at `at`, which then moves past it. Whatever else than a leaf that we know is `text`.
Term next_leaf(std::string_view raw, size_t& at) {
  const size_t begin = at;
  if (raw[begin] == '"') {
    at = end_of_string(raw, begin);
    return {Kind::string, std::string(raw.substr(begin, at - begin))};
  }
  if (raw[begin] == '$' && begin + 1 < raw.size() && is_digit(raw[begin + 1])) {
    at = std::min(raw.find_first_not_of("0123456789", begin + 1), raw.size());
    return {.kind = Kind::operand, .number = to_number(raw.substr(begin + 1, at - begin - 1))};
  }
  at = std::max(end_of_word(raw, begin), begin + 1);
  const bool is_member = begin > 0 && raw[begin - 1] == '.';
  if (is_member || raw.substr(begin, at - begin) != "ctx") return {Kind::text};
  if (!raw.substr(at).starts_with('.')) return {Kind::context};
  const size_t name = at + 1;
  at = end_of_word(raw, name);
  return {Kind::context_member, std::string(raw.substr(name, at - name))};
}

void add_distinct(const Term& term, std::unordered_set<const Term*>& seen, Terms& found) {
  if (!seen.insert(&term).second) return;
  for (const Term* part : term.parts) {
    add_distinct(*part, seen, found);
  }
  found.push_back(&term);
}

}  // namespace

std::string_view Term::callee() const {
  if (kind != Kind::call || parts.front()->kind != Kind::text) return {};
  const std::string_view name = parts.front()->text;
  return name.substr(0, name.find('<'));
}

size_t TermTable::Hash::operator()(const Term& term) const {
  return boost::hash_value(value_of(term));
}

bool TermTable::Equal::operator()(const Term& a, const Term& b) const {
  return value_of(a) == value_of(b);
}

const Term* TermTable::add(Term term) {
  term.index = by_index_.size();
  const auto [entry, is_new] = terms_.insert(std::move(term));
  if (is_new) by_index_.push_back(&*entry);
  return &*entry;
}

const Term* TermTable::call(const Term* callee, Terms arguments) {
  arguments.insert(arguments.begin(), callee);
  return add({.kind = Kind::call, .parts = std::move(arguments)});
}

std::string TermTable::piece(const Term& term) {
  if (term.kind == Kind::text) return term.text;
  // The hash tells a mark that a plugin has kept from an earlier conversion.
  return fmt::format("{}{}:{}{}", mark_begin, term.index, Hash()(term) % 9973, mark_end);
}

const Term* TermTable::find(std::string_view piece) const {
  const size_t index = piece.starts_with(mark_begin) ? to_number(piece.substr(1)) : SIZE_MAX;
  const Term* term = index < by_index_.size() ? by_index_[index] : nullptr;
  return term != nullptr && TermTable::piece(*term) == piece ? term : nullptr;
}

const Term* TermTable::read(std::string_view pieces) {
  Terms parts;
  for (size_t begin = pieces.find(mark_begin); begin != std::string_view::npos;
       begin = pieces.find(mark_begin)) {
    read_raw(pieces.substr(0, begin), parts);
    pieces.remove_prefix(begin);
    const std::string_view mark = pieces.substr(0, pieces.find(mark_end) + 1);
    parts.push_back(find(mark));
    if (parts.back() == nullptr) refuse("a plugin edited a piece of code, or kept it too long");
    pieces.remove_prefix(mark.size());
  }
  read_raw(pieces, parts);
  if (parts.empty()) return text("");
  return parts.size() == 1 ? parts.front() : add({.kind = Kind::joined, .parts = std::move(parts)});
}

void TermTable::read_raw(std::string_view raw, Terms& parts) {
  size_t done = 0;
  for (size_t at = 0; at < raw.size();) {
    const size_t begin = at;
    Term leaf = next_leaf(raw, at);
    if (leaf.kind == Kind::text) continue;
    if (begin > done) parts.push_back(text(std::string(raw.substr(done, begin - done))));
    parts.push_back(add(std::move(leaf)));
    done = at;
  }
  if (done < raw.size()) parts.push_back(text(std::string(raw.substr(done))));
}

void visit_terms(const Term& root, const std::function<void(const Term&)>& visit) {
  visit(root);
  if (root.kind == Kind::function) return;
  for (const Term* part : root.parts) {
    visit_terms(*part, visit);
  }
}

const Term* replace_terms(TermTable& table, const Term& root,
                          const std::function<const Term*(const Term&)>& replace) {
  if (const Term* other = replace(root)) return other;
  if (root.kind == Kind::function || root.parts.empty()) return &root;
  Term copy = root;
  for (const Term*& part : copy.parts) {
    part = replace_terms(table, *part, replace);
  }
  return copy.parts == root.parts ? &root : table.add(std::move(copy));
}

Terms distinct_terms(const Term& root) {
  std::unordered_set<const Term*> seen;
  Terms found;
  add_distinct(root, seen, found);
  return found;
}

}  // namespace onnxconv::core
