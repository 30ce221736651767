#include "core/emit/names.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <cctype>
#include <unordered_map>

namespace onnxconv::core {
namespace {

constexpr size_t longest_identifier = 48;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
bool is_word_part(char c) { return is_digit(c) || is_upper(c) || is_lower(c) || c == '_'; }

// Names are in lower case, so only these macros can meet them.
bool is_reserved(const std::string& name) {
  static const auto reserved = [] {
    const std::string text =
        "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t "
        "char16_t char32_t class co_await co_return co_yield compl concept const const_cast "
        "consteval constexpr constinit continue decltype default delete do double dynamic_cast "
        "else enum explicit export extern false float for friend goto if import inline int long "
        "module mutable namespace new noexcept not not_eq nullptr operator or or_eq private "
        "protected public register reinterpret_cast requires restrict return short signed sizeof "
        "static static_assert static_cast struct switch template this thread_local throw true try "
        "typedef typeid typename typeof union unsigned using virtual void volatile wchar_t while "
        "xor xor_eq "
        "alloca assert complex errno i386 linux major math_errhandling minor offsetof "
        "sched_priority setjmp stderr stdin stdout unix va_arg va_copy va_end va_start "
        "be16toh be32toh be64toh htobe16 htobe32 htobe64 htole16 htole32 htole64 le16toh le32toh "
        "le64toh assert_perror issubnormal h_addr h_errno sa_handler sa_sigaction si_addr si_band "
        "si_fd si_int si_lower si_pid si_ptr si_status si_uid si_upper si_value sigmask st_atime "
        "st_ctime st_mtime "
        "int8_t int16_t int32_t int64_t size_t uint8_t uint16_t uint32_t uint64_t "
        "ctx embedded_weights file forward models onnxconv signature std touch_weights w weights_";
    std::set<std::string> words;
    boost::split(words, text, boost::is_any_of(" "));
    return words;
  }();
  return reserved.contains(name);
}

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

}  // namespace

bool is_identifier(std::string_view text) {
  return !text.empty() && !is_digit(text.front()) && std::ranges::all_of(text, is_word_part);
}

std::string snake_case(std::string_view text) {
  std::string result;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    const bool separates = !is_word_part(c) || c == '_';
    const bool starts_word = is_upper(c) && i > 0 && is_lower(text[i - 1]) && i + 1 < text.size() &&
                             is_lower(text[i + 1]);
    if ((separates || starts_word) && !result.empty() && result.back() != '_') result += '_';
    if (!separates) result += static_cast<char>(std::tolower(c));
  }
  if (result.ends_with('_')) result.pop_back();
  return result;
}

std::string pascal_case(std::string_view text) {
  std::string result;
  char before = '_';
  for (const char c : text) {
    if (c != '_') result += before == '_' ? static_cast<char>(std::toupper(c)) : c;
    before = c;
  }
  return result;
}

bool is_made_up(const std::string& name) {
  const std::string plain = snake_case(name);
  const std::string stem = plain.substr(0, plain.find_last_not_of("0123456789_") + 1);
  static const std::set<std::string> stems{"", "val", "const", "constant", "const_fold_opt", "v"};
  return (stems.contains(stem) && stem != plain) || plain.empty() || name.starts_with("onnx::") ||
         name.starts_with('/') || stem.starts_with("func");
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

void name_weights(const Graph& graph) {
  for (const Node* node : graph.nodes) {
    const bool has_matrix = std::ranges::any_of(node->inputs, is_learned_matrix);
    for (Value* input : node->inputs) {
      if (input == nullptr || !input->constant || !is_made_up(input->name)) continue;
      Words words = to_words(path_for_weights(*node));
      if (words.empty()) words.push_back(is_made_up(node->name) ? node->op : node->name);
      const bool is_bias = has_matrix && input->learned && input == node->inputs.back();
      words.emplace_back(is_learned_matrix(input) ? "weight" : role_of(*input, is_bias));
      input->name = fmt::format("{}", fmt::join(words, "."));
    }
    for (const Graph* body : node->bodies()) {
      name_weights(*body);
    }
  }
}

void Identifiers::reserve_identifiers(std::string_view code) {
  for (size_t begin = 0; begin < code.size(); ++begin) {
    if (code[begin] == '"') {
      for (++begin; begin < code.size() && code[begin] != '"'; ++begin) {
        begin += code[begin] == '\\' ? 1 : 0;
      }
      continue;
    }
    size_t end = begin;
    while (end < code.size() && is_word_part(code[end])) {
      ++end;
    }
    if (end == begin) continue;
    // Members cannot be hidden, and single letters are the parameters of lambdas.
    const bool is_member = begin > 0 && (code[begin - 1] == '.' || code[begin - 1] == ':');
    if (!is_member && end - begin > 1) taken_.emplace(code.substr(begin, end - begin));
    begin = end - 1;
  }
}

bool Identifiers::is_free(const std::string& name) const {
  return !taken_.contains(name) && (outer_ != nullptr ? outer_->is_free(name) : !is_reserved(name));
}

std::string Identifiers::take(std::string_view wanted) {
  std::string stem = snake_case(wanted);
  if (stem.size() > longest_identifier) {
    const size_t cut = stem.size() - longest_identifier;
    const size_t word = stem.find('_', cut);
    stem.erase(0, word == std::string::npos ? cut : word + 1);
  }
  if (stem.empty()) stem = "value";
  if (is_digit(stem.front())) stem.insert(0, "v");
  std::string name = stem;
  while (!is_free(name)) {
    name = fmt::format("{}_{}", stem, ++numbers_[stem]);
  }
  taken_.insert(name);
  return name;
}

}  // namespace onnxconv::core
