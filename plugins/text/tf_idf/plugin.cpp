#include <algorithm>
#include <map>
#include <set>

#include "onnxconv/internal/precision.hpp"
#include "onnxconv/plugin.hpp"
#include "onnxconv/sdk/weights.hpp"

using namespace onnxconv::sdk;

namespace {

struct Ngram {
  std::span<const int64_t> tokens;
  int64_t column;
};

// The pool holds all n-grams of one token, then those of two, and so on, from the given starts.
std::vector<Ngram> cut_pool(std::span<const int64_t> pool, Int64s starts, const Int64s& columns) {
  starts.push_back(std::ssize(pool));
  require(std::is_sorted(starts.begin(), starts.end()) && starts.front() >= 0,
          "ngram_counts must rise from 0 to at most the pool's size, ", pool.size());
  std::vector<Ngram> ngrams;
  for (size_t n = 1; n < starts.size(); ++n) {
    const auto size = static_cast<size_t>(starts[n] - starts[n - 1]);
    require(size % n == 0, size, " entries of the pool do not make whole ", n, "-grams");
    for (size_t i = 0; i < size; i += n) {
      require(ngrams.size() < columns.size(),
              "ngram_indexes has too few entries: ", columns.size());
      ngrams.push_back({pool.subspan(starts[n - 1] + i, n), columns[ngrams.size()]});
    }
  }
  return ngrams;
}

// The table that the kernel searches. Adding one level at a time keeps its rows sorted.
Value prefix_tree(const std::vector<Ngram>& ngrams) {
  Int64s table;
  Int64s nodes(ngrams.size(), -1);
  const size_t levels = ngrams.empty() ? 0 : ngrams.back().tokens.size();
  for (size_t level = 0; level < levels; ++level) {
    std::map<std::pair<int64_t, int64_t>, std::vector<size_t>> branches;
    for (size_t i = 0; i < ngrams.size(); ++i) {
      if (level < ngrams[i].tokens.size())
        branches[{nodes[i], ngrams[i].tokens[level]}].push_back(i);
    }
    for (const auto& [edge, members] : branches) {
      int64_t column = -1;
      for (const size_t i : members) {
        nodes[i] = std::ssize(table) / 3;
        if (ngrams[i].tokens.size() > level + 1) continue;
        require(column < 0, "the n-gram number ", i, " is in the pool twice");
        column = ngrams[i].column;
      }
      table.insert(table.end(), {edge.first, edge.second, column});
    }
  }
  return new_weight("ngrams", {std::ssize(table) / 3, 3}, table);
}

// Gives the distinct words in order, and sets `ids` to the place of each word among them.
Value number_words(const std::vector<std::string>& words, Int64s& ids) {
  const std::set distinct(words.begin(), words.end());
  const std::vector vocabulary(distinct.begin(), distinct.end());
  ids.clear();
  for (const std::string& word : words) {
    ids.push_back(std::lower_bound(vocabulary.begin(), vocabulary.end(), word) -
                  vocabulary.begin());
  }
  return as_weight("vocabulary", constant({std::ssize(vocabulary)}, vocabulary));
}

// The file has a weight for each n-gram, and the kernel takes one for each column.
Value by_column(const std::vector<float>& weights, const Int64s& columns, int64_t count) {
  require(weights.size() == columns.size(), "there are ", weights.size(), " weights for ",
          columns.size(), " n-grams");
  std::vector<float> placed(count);
  for (size_t i = 0; i < weights.size(); ++i) {
    require(placed[columns[i]] == 0 || placed[columns[i]] == weights[i],
            "n-grams that share the column ", columns[i], " have different weights");
    placed[columns[i]] = weights[i];
  }
  return new_weight("ngram_weights", {count}, placed);
}

struct TfIdfVectorizer {
  struct Config {
    int64_t shortest;
    int64_t longest;
    int64_t max_skip;
    std::string mode;
    int64_t columns = 0;
    Value vocabulary{};
    Value ngrams{};
    Value weights{};
  };

  static Config extract_config(const Node& node) {
    Config config{node.get<int64_t>("min_gram_length"), node.get<int64_t>("max_gram_length"),
                  node.get<int64_t>("max_skip_count"), node.choice("mode", {"TF", "IDF", "TFIDF"})};
    const auto columns = node.get<Int64s>("ngram_indexes");
    for (const int64_t column : columns) {
      require(column >= 0 && column < INT32_MAX, "ngram_indexes holds the invalid index ", column);
      config.columns = std::max(config.columns, column + 1);
    }
    auto pool = node.get<Int64s>("pool_int64s", {});
    const auto words = node.get<std::vector<std::string>>("pool_strings", {});
    const bool reads_words = node.input(0).element() == Element::string;
    require(reads_words ? pool.empty() : words.empty(), "the pool does not have the input's type, ",
            node.input(0).element());
    if (reads_words) config.vocabulary = number_words(words, pool);
    config.ngrams = prefix_tree(cut_pool(pool, node.get<Int64s>("ngram_counts"), columns));
    const auto weights = node.get<std::vector<float>>("weights", {});
    if (config.mode != "TF" && !weights.empty())
      config.weights = by_column(weights, columns, config.columns);
    return config;
  }

  static void infer_types(const Config& config, Inference& node) {
    require(config.shortest >= 1 && config.longest >= config.shortest, "the lengths of n-grams ",
            "cannot run from ", config.shortest, " to ", config.longest);
    require(config.max_skip >= 0, "max_skip_count is ", config.max_skip, ", which is negative");
    require_rank(node.input(0), 1, 2);
    MaybeDims shape = node.input(0).shape();
    if (shape) shape->back() = config.columns;
    node.set_output(0, Element::float32, shape);
  }

  static void emit(const Config& config, Emitter& code) {
    const Code tokens = config.vocabulary
                            ? call("token_ids", "ctx", code.input(0), config.vocabulary)
                            : converted(code.input(0), Element::int64);
    code.call("tf_idf", tokens, config.ngrams,
              Options("columns", config.columns)
                  .add("shortest", config.shortest, 1)
                  .add("longest", config.longest, 1)
                  .add("max_skip", config.max_skip, 0)
                  .add("presence_only", config.mode == "IDF", false)
                  .add("weights", config.weights));
  }
};

}  // namespace

ONNXCONV_PLUGIN("tf_idf", op<TfIdfVectorizer>("TfIdfVectorizer", since(9)));
