#include "core/import/state_pairs.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/split.hpp>
#include <set>

#include "core/error.hpp"
#include "core/identifiers.hpp"
#include "core/ir/printer.hpp"
#include "core/suggestions.hpp"

namespace onnxconv::core {
namespace {

using Words = std::vector<std::string>;

Words split(const std::string& text, const char* separators) {
  Words pieces;
  return boost::split(pieces, text, boost::is_any_of(separators));
}

// The name of the output that a pattern gives an input. Each `*` but the last takes the least text.
std::optional<std::string> output_for(const StatePattern& pattern, std::string_view input) {
  const Words from = split(pattern.first, "*");
  const Words to = split(pattern.second, "*");
  if (from.size() == 1)
    return input == pattern.first ? std::optional(pattern.second) : std::nullopt;
  if (!input.starts_with(from.front())) return std::nullopt;
  input.remove_prefix(from.front().size());
  std::string output = to.front();
  for (size_t i = 1; i < from.size(); ++i) {
    const bool is_last = i + 1 == from.size();
    const size_t end = is_last ? input.size() - from[i].size() : input.find(from[i]);
    if (is_last ? !input.ends_with(from[i]) : end == std::string_view::npos) return std::nullopt;
    output.append(input.substr(0, end)).append(to[i]);
    input.remove_prefix(end + from[i].size());
  }
  return output;
}

// A name without the words that tell before from after: `past_key_values.0.key` is `0_key`.
std::string timeless(const std::string& name, bool is_input) {
  static const std::set<std::string> before{"in",   "init", "initial", "old",
                                            "past", "prev", "previous"};
  static const std::set<std::string> after{"final", "new", "next", "out", "present", "updated"};
  const std::string plain = boost::replace_all_copy(snake_case(name), "_key_values", "");
  const bool is_memory =
      plain.find("state") != std::string::npos || plain.find("cache") != std::string::npos;
  Words words;
  for (std::string word : split(plain, "_")) {
    const std::string stem = word.substr(0, word.find_last_not_of("0123456789") + 1);
    const bool is_side = is_memory && stem == (is_input ? "input" : "output");
    if (is_side || (is_input ? before : after).contains(stem)) word.erase(0, stem.size());
    if (!word.empty()) words.push_back(word);
  }
  return fmt::format("{}", fmt::join(words, "_"));
}

bool may_feed(const Type& output, const Type& input) {
  return input.is_tensor() && input.shape && output.is_tensor() && !certainly_differ(output, input);
}

// For each input, the output that is named like it. PyTorch's h0 and h both become hn.
std::map<std::string, std::string> likely_pairs(const Model& model) {
  std::map<std::string, size_t> outputs;
  for (size_t i = 0; i < model.output_names.size(); ++i) {
    outputs.try_emplace(timeless(model.output_names[i], false), i);
  }
  outputs.erase("");
  std::map<std::string, std::string> pairs;
  for (const Value* input : model.main.inputs) {
    const std::string name = timeless(input->name, true);
    const std::string stem = name.substr(0, name.find_last_not_of("0_") + 1);
    for (const std::string& wanted : {name, stem + "n", stem + "_n"}) {
      const auto found = outputs.find(wanted);
      if (stem.empty() && wanted != name) continue;
      if (found == outputs.end() || !may_feed(model.main.output(found->second)->type, input->type))
        continue;
      pairs[input->name] = model.output_names[found->second];
      outputs.erase(found);
      break;
    }
  }
  return pairs;
}

// With a `*` from the first number on, or for that number alone.
std::vector<StatePattern> generalizations(const std::string& input, const std::string& output) {
  const size_t from = input.find_first_of("0123456789");
  const size_t to = output.find_first_of("0123456789");
  if (from == std::string::npos || to == std::string::npos) return {};
  const auto rest = [](const std::string& name, size_t number) {
    return name.substr(std::min(name.find_first_not_of("0123456789", number), name.size()));
  };
  const StatePattern wide{input.substr(0, from) + "*", output.substr(0, to) + "*"};
  return {wide, {wide.first + rest(input, from), wide.second + rest(output, to)}};
}

}  // namespace

void pair_state(Model& model, const std::vector<StatePattern>& patterns,
                const std::vector<DroppedInput>& dropped) {
  std::map<std::string, size_t> outputs;
  for (size_t i = 0; i < model.output_names.size(); ++i) {
    outputs.try_emplace(model.output_names[i], i);
  }
  std::map<size_t, const Value*> feeds;
  for (const StatePattern& pattern : patterns) {
    const std::string option = "--state " + quote(pattern.first + "=" + pattern.second);
    if (std::ranges::count(pattern.first, '*') != std::ranges::count(pattern.second, '*')) {
      refuse("{} must have as many * on both sides", option);
    }
    for (const DroppedInput& input : dropped) {
      if (input.reason == DroppedInput::Reason::cut_off || !output_for(pattern, input.name))
        continue;
      refuse("{} matches the input {}, which {}", option, quote(input.name),
             input.reason == DroppedInput::Reason::fixed
                 ? "--value fixes"
                 : "has a default: add --as-input, and it starts as zeros");
    }
    std::set<std::string> others;
    for (const Value* input : model.main.inputs) {
      const std::optional<std::string> name = output_for(pattern, input->name);
      if (!name) {
        others.insert(input->name);
        continue;
      }
      const auto output = outputs.find(*name);
      if (output == outputs.end()) {
        refuse("{} pairs the input {} with {}, which is no output.{}", option, quote(input->name),
               quote(*name),
               suggest(*name, {model.output_names.begin(), model.output_names.end()}));
      }
      if (model.state_outputs.try_emplace(input, output->second).first->second != output->second ||
          feeds.try_emplace(output->second, input).first->second != input) {
        refuse("{} pairs the input {} with the output {}, but one of them is in another pair",
               option, quote(input->name), quote(*name));
      }
    }
    if (others.size() == model.main.inputs.size()) {
      refuse("{} matches no input: `onnxconv inspect` lists them.{}", option,
             suggest(pattern.first, others));
    }
  }
}

std::vector<StatePattern> suggest_state(const Model& model) {
  const std::map<std::string, std::string> pairs = likely_pairs(model);
  // The inputs that a pattern matches, or none if it takes one for a pair that it is not.
  const auto covered_by = [&](const StatePattern& pattern) {
    Words inputs;
    for (const Value* input : model.main.inputs) {
      const std::optional<std::string> output = output_for(pattern, input->name);
      if (!output) continue;
      if (!pairs.contains(input->name) || pairs.at(input->name) != *output) return Words();
      inputs.push_back(input->name);
    }
    return inputs;
  };
  std::vector<StatePattern> patterns;
  std::set<std::string> done;
  for (const auto& [input, output] : pairs) {
    if (done.contains(input)) continue;
    patterns.emplace_back(input, output);
    for (const StatePattern& pattern : generalizations(input, output)) {
      const Words inputs = covered_by(pattern);
      if (inputs.size() < 2) continue;
      done.insert(inputs.begin(), inputs.end());
      patterns.back() = pattern;
      break;
    }
  }
  return patterns;
}

}  // namespace onnxconv::core
