#include "core/emit/names.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <unordered_map>

namespace onnxconv::core {
namespace {

std::string abbreviate(const Words& path, size_t tail, bool keep_numbered) {
  Words kept;
  for (size_t i = 0; i < path.size(); ++i) {
    if (i + tail >= path.size() || (keep_numbered && is_digit(path[i].back()))) {
      kept.push_back(path[i]);
    }
  }
  return fmt::format("{}", fmt::join(kept, "_"));
}

bool is_learned_matrix(const Value* value) {
  return value != nullptr && value->learned && value->type.shape && value->type.shape->size() > 1;
}

void add_nodes_with_path(const Graph& graph, std::vector<Node*>& nodes) {
  for (Node* node : graph.nodes) {
    if (!node->path.empty()) nodes.push_back(node);
    for (const Graph* body : node->bodies()) {
      add_nodes_with_path(*body, nodes);
    }
  }
}

// A node outside any module that only prepares a weight belongs with the one that uses it.
const std::vector<std::string>& path_for_weights(const Node& node) {
  const auto is_constant = [](const Value* input) { return input == nullptr || input->constant; };
  const Value* result = node.outputs.empty() ? nullptr : node.outputs.front();
  const bool prepares = node.path.empty() && std::ranges::all_of(node.inputs, is_constant);
  return prepares && result != nullptr && !result->uses.empty() ? result->uses.front().node->path
                                                                : node.path;
}

// Quantizers end a made-up name with what the constant is for.
const char* role_of(const Value& constant, bool is_last_operand) {
  for (const char* role : {"scale", "zero_point"}) {
    if (constant.name.ends_with(role)) return role;
  }
  if (constant.name.ends_with("quantized")) return "bias";
  return is_last_operand ? "bias" : "constant";
}

}  // namespace

bool is_made_up(const std::string& name) {
  const std::string plain = snake_case(name);
  const std::string stem = without_numbers(plain);
  static const std::set<std::string> stems{"", "val", "const", "constant", "const_fold_opt", "v"};
  // Paddle writes conv2d_58.tmp_0 and conv2d_0.w_0, and TorchScript input.4.
  const std::string unnumbered = name.substr(0, name.find_last_not_of("0123456789") + 1);
  const auto ends_it = [&](const char* end) {
    return unnumbered != name && unnumbered.ends_with(end);
  };
  return (stems.contains(stem) && stem != plain) || plain.empty() || name.starts_with("onnx::") ||
         name.starts_with('/') || name.starts_with("p2o.") || stem.starts_with("func") ||
         std::ranges::any_of(std::array{".", ".tmp_", ".w_", ".b_", "_output_"}, ends_it);
}

bool has_made_up_name(const Value& value) {
  return is_made_up(value.name) || value.name.find("__Inline_") != std::string::npos ||
         (value.producer != nullptr && value.name.starts_with(value.producer->op + "_"));
}

bool is_numbered(const std::string& module) {
  const std::string last = module.substr(module.rfind('.') + 1);
  return !last.empty() && std::ranges::all_of(last, is_digit);
}

Words words_inside(const std::vector<std::string>& path, const std::vector<std::string>& module,
                   bool is_shared) {
  const auto inside = std::ranges::mismatch(path, module).in1;
  if (inside == path.begin() || inside == path.end()) return to_words({inside, path.end()});
  std::vector rest(inside, path.end());
  const std::string& outer = *std::prev(inside);
  for (std::string& name : rest) {
    if (name.starts_with(outer + ".")) name = "entry" + name.substr(outer.size());
  }
  Words words = to_words(rest);
  if (words.empty()) return words;
  std::string& first = words.front();
  if (first.starts_with("entry") && rest.front() != *inside)
    first.erase(0, first.starts_with("entry_") ? 6 : 5);
  if (first.empty()) {
    words.erase(words.begin());
  } else if (is_digit(first.front())) {
    const Words around = to_words({path.begin(), inside});
    const std::string owner = is_shared || around.empty() ? "block" : around.back();
    first.insert(0, is_digit(owner.back()) ? owner + "_" : owner);
  }
  return words;
}

std::string without_numbers(const std::string& word) {
  return word.substr(0, word.find_last_not_of("0123456789_") + 1);
}

std::string plural(const std::string& word) { return word.ends_with('s') ? word : word + "s"; }

void number_repeats(std::vector<std::string>& names) {
  std::unordered_map<std::string, int> counts;
  for (const std::string& name : names) {
    ++counts[name];
  }
  std::unordered_map<std::string, int> numbers;
  for (std::string& name : names) {
    if (name.empty() || counts[name] < 2) continue;
    name += fmt::format("{}{}", is_digit(name.back()) ? "_" : "", ++numbers[name]);
  }
}

Words to_words(const std::vector<std::string>& path) {
  Words words;
  std::string outer;
  for (const std::string& module : path) {
    // TorchScript repeats a list's name in those of its entries: layer1/layer1.0.
    const bool repeats = !outer.empty() && module.starts_with(outer + ".");
    const std::string own = repeats ? module.substr(outer.size()) : module;
    outer = module;
    Words pieces;
    boost::split(pieces, own, boost::is_any_of("./:"));
    for (const std::string& piece : pieces) {
      const std::string word = snake_case(piece);
      if (word.empty()) continue;
      if (words.empty() || !std::ranges::all_of(word, is_digit)) {
        words.push_back(word);
      } else {
        words.back() += (is_digit(words.back().back()) ? "_" : "") + word;
      }
    }
  }
  return words;
}

std::vector<std::string> short_names(const std::vector<Words>& paths, size_t fewest,
                                     bool keep_numbered) {
  constexpr size_t most = 6;
  const std::set<Words> distinct(paths.begin(), paths.end());
  std::vector<std::string> names(paths.size());
  for (size_t tail = fewest; tail <= most; ++tail) {
    std::unordered_map<std::string, int> counts;
    for (const Words& path : distinct) {
      ++counts[abbreviate(path, tail, keep_numbered)];
    }
    for (size_t i = 0; i < paths.size(); ++i) {
      if (!names[i].empty()) continue;
      std::string name = abbreviate(paths[i], tail, keep_numbered);
      if (counts[name] == 1 || tail == most) names[i] = std::move(name);
    }
  }
  return names;
}

void drop_common_modules(const Graph& graph) {
  std::vector<Node*> nodes;
  add_nodes_with_path(graph, nodes);
  while (!nodes.empty()) {
    const std::string outermost = nodes.front()->path.front();
    const auto is_inside = [&](const Node* node) { return node->path.front() == outermost; };
    const auto is_deeper = [](const Node* node) { return node->path.size() > 1; };
    if (!std::ranges::all_of(nodes, is_inside) || std::ranges::none_of(nodes, is_deeper)) return;
    for (Node* node : nodes) {
      node->path.erase(node->path.begin());
    }
    std::erase_if(nodes, [](const Node* node) { return node->path.empty(); });
  }
}

void name_outputs(Model& model) {
  for (size_t i = 0; Value* output : model.main.outputs()) {
    if (output->producer != nullptr && has_made_up_name(*output))
      output->name = model.output_names[i];
    ++i;
  }
}

void name_weights(const Graph& graph) {
  std::set<const Value*> named;
  for (const Node* node : graph.nodes) {
    const bool has_matrix = std::ranges::any_of(node->inputs, is_learned_matrix);
    for (Value* input : node->inputs) {
      if (input == nullptr || !input->constant || !is_made_up(input->name) ||
          !named.insert(input).second)
        continue;
      Words words = to_words(path_for_weights(*node));
      const bool has_name =
          !is_made_up(node->name) && node->name.find(node->op) == std::string::npos;
      if (words.empty() && has_name) words.push_back(node->name);
      const char* prefix = words.empty() ? "onnx::" : "";
      const bool is_bias = has_matrix && input->learned && input == node->inputs.back();
      words.emplace_back(is_learned_matrix(input) ? "weight" : role_of(*input, is_bias));
      input->name = fmt::format("{}{}", prefix, fmt::join(words, "."));
    }
    for (const Graph* body : node->bodies()) {
      name_weights(*body);
    }
  }
}

}  // namespace onnxconv::core
