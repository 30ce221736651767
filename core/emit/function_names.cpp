// A function is named after its module or, if that tells nothing, after what it looks like.
#include <fmt/format.h>

#include <algorithm>

#include "core/emit/names.hpp"
#include "core/emit/naming.hpp"
#include "core/structure/steps.hpp"

namespace onnxconv::core {
namespace {

// A call also finds kernels that the code does not use, through the types of its arguments.
bool may_declare(const Library& library, const std::string& function) {
  return std::ranges::any_of(library, [wanted = " " + function + "("](const auto& file) {
    return !file.first.ends_with(".cpp") && file.second.find(wanted) != std::string_view::npos;
  });
}

// What the class and the other files of the folder declare.
bool is_ours(const std::string& name) {
  static const std::set<std::string> names{"as_tuple",      "derive_weights", "hand_over",
                                           "keep_member",   "keep_state",     "metadata",
                                           "weight_layout", "weight_rows"};
  return names.contains(without_numbers(name));
}

std::string singular(const std::string& word) {
  if (word.ends_with("ches")) return word.substr(0, word.size() - 2);
  const bool is_plural = word.ends_with('s') && !word.ends_with("ss") && !word.ends_with("res");
  return is_plural || word == "features" ? word.substr(0, word.size() - 1) : word;
}

// The last words that the modules of all copies share, without their numbers.
Words shared_words(const Program& program, const Function& function) {
  std::optional<Words> shared;
  for (const size_t copy : function.copies) {
    Words words;
    for (const std::string& word : to_words(program.functions[copy].path)) {
      std::string stem = without_numbers(word);
      if (stem != word) stem = singular(stem);
      if (!stem.empty()) words.push_back(stem);
    }
    if (program.functions[copy].reason != Reason::module) words.clear();
    const Words& other = shared ? *shared : words;
    const auto same =
        std::mismatch(words.rbegin(), words.rend(), other.rbegin(), other.rend()).first;
    shared = Words(same.base(), words.end());
  }
  static const std::set<std::string> vague{"block",  "feature",     "m",   "model",
                                           "module", "module_list", "net", "stage"};
  return shared->empty() || vague.contains(shared->back()) ? Words() : *shared;
}

class FunctionNamer {
 public:
  FunctionNamer(const Program& program, const Roles& roles) : program_(program), roles_(roles) {
    std::vector<Words> paths;
    for (const Function& function : program.functions) {
      if (function.copies.empty() || function.reason == Reason::none) continue;
      functions_.push_back(&function);
      paths.push_back(words_of(function));
    }
    names_ = short_names(paths, 2, true);
    rename_repeats([&](size_t i, size_t) {
      const std::string label = label_of(*functions_[i]);
      return label.empty() || functions_[i]->copies.size() == 1 ? names_[i] : label;
    });
    rename_repeats([&](size_t i, size_t first) {
      return names_[i] + difference(*functions_[i], *functions_[first]);
    });
    rename_repeats([&, letters = std::map<size_t, int>()](size_t i, size_t first) mutable {
      const int count = letters[first]++;
      return count < 26 ? fmt::format("{}_{:c}", names_[i], 'a' + count) : names_[i];
    });
    number_repeats(names_);
  }

  Names take(const Library& library, Identifiers& scope) const {
    Names names;
    for (size_t i = 0; i < names_.size(); ++i) {
      const std::string& wanted = names_[i];
      const bool serves =
          is_identifier(wanted) && scope.is_free(wanted) && !is_ours(wanted) &&
          (functions_[i]->reason == Reason::length || !may_declare(library, wanted));
      names[functions_[i]->original] = scope.take(serves ? wanted : "block_" + wanted);
    }
    return names;
  }

 private:
  // `rename` gets the place of each name that others have too, and that of the first of them.
  void rename_repeats(const std::function<std::string(size_t, size_t)>& rename) {
    std::map<std::string, std::vector<size_t>> places;
    for (size_t i = 0; i < names_.size(); ++i) {
      if (functions_[i]->reason != Reason::length) places[names_[i]].push_back(i);
    }
    for (const auto& [name, all] : places) {
      for (const size_t i : all) {
        if (all.size() > 1) names_[i] = rename(i, all.front());
      }
    }
  }

  // One that resamples in some of its calls is known for that.
  std::string label_of(const Function& function) const {
    for (const size_t copy : function.copies) {
      const Function& other = program_.functions[copy];
      if (other.label.ends_with("sampling_block")) return other.label;
    }
    return function.reason == Reason::stage && function.copies.size() > 1 ? "stage"
                                                                          : function.label;
  }

  std::string first_step(const Function& function) const {
    const auto is_layer = [&](const Line& line) { return has_matrix(program_, line); };
    const auto works = [&](const Line& line) {
      return line.shown != nullptr && line.node != nullptr && !line.moves_data();
    };
    auto found = std::ranges::find_if(function.lines, is_layer);
    if (found == function.lines.end()) found = std::ranges::find_if(function.lines, works);
    return found != function.lines.end() ? roles_.word_of(*found) : "";
  }

  Words words_of(const Function& function) const {
    if (function.reason == Reason::glue)
      return {program_.ports->has_state() ? "prepare_state" : "prepare_ports"};
    if (function.reason == Reason::length) return {"part"};
    if (function.reason == Reason::side) {
      const std::string role =
          function.results.empty() ? "" : roles_.read_as(function.results.back());
      return {"make_" + (role.empty() || function.results.size() > 1 ? "tables" : role)};
    }
    Words words =
        function.copies.size() > 1 ? shared_words(program_, function) : to_words(function.path);
    if (function.reason == Reason::module && !words.empty()) return words;
    const auto calls = [&](const Line& line) { return line.node == nullptr; };
    if (function.reason == Reason::shape && std::ranges::all_of(function.lines, calls))
      return {"block_group"};
    if (std::string label = label_of(function); !label.empty()) return {label};
    const std::string step = first_step(function);
    return {step.empty() ? "block" : step + (function.lines.size() == 1 ? "_layer" : "_block")};
  }

  Words kernels_of(const Function& function) const {
    Words kernels;
    for (const Line& line : function.lines) {
      if (const Function* callee = program_.callee_of(line)) {
        std::ranges::copy(kernels_of(program_.functions[callee->original]),
                          std::back_inserter(kernels));
      } else if (line.shown != nullptr && line.code != nullptr &&
                 is_identifier(line.code->callee())) {
        // A kernel that takes a formula says nothing.
        const bool takes_formula =
            std::ranges::count(line.code->parts, Term::Kind::function, &Term::kind) > 0;
        if (!takes_formula) kernels.emplace_back(line.code->callee());
      }
    }
    return kernels;
  }

  // `_with_roll`, for the first kernel that only the one calls.
  std::string difference(const Function& function, const Function& other) const {
    const Words theirs = kernels_of(other);
    for (const std::string& kernel : kernels_of(function)) {
      if (std::ranges::count(theirs, kernel) == 0) return "_with_" + kernel;
    }
    return "";
  }

  const Program& program_;
  const Roles& roles_;
  std::vector<const Function*> functions_;
  std::vector<std::string> names_;
};

}  // namespace

Names name_functions(const Program& program, const Roles& roles, const Library& library,
                     Identifiers& scope) {
  return FunctionNamer(program, roles).take(library, scope);
}

}  // namespace onnxconv::core
