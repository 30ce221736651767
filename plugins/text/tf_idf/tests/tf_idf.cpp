#include <string>

#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

namespace {

// Two single tokens, three pairs and a triple.
std::string vectorizer(const std::string& attributes) {
  return "TfIdfVectorizer<ngram_counts = [0, 2, 8], ngram_indexes = [5, 0, 1, 2, 4, 3], "
         "pool_int64s = [2, -1, 2, 2, 0, 1, -1, 2, 0, 1, 2], " +
         attributes + ">(x) ";
}

}  // namespace

TEST_CASE("TfIdfVectorizer counts n-grams with skips, in each mode") {
  const std::string weights = ", weights = [0.5, 1.5, 2.5, 3.5, 4.5, 5.5]";
  const std::string all = "min_gram_length = 1, max_gram_length = 3, max_skip_count = 2";
  Model(9, "g (int32[b, n] x) => (float[] tf, float[] idf, float[] both) { tf = " +
               vectorizer(
                   R"(mode = "TF", min_gram_length = 2, max_gram_length = 2, max_skip_count = 0)") +
               "idf = " + vectorizer(R"(mode = "IDF", )" + all + weights) +
               "both = " + vectorizer(R"(mode = "TFIDF", )" + all + weights) + "}")
      .infers({"float[b, 6]", "float[b, 6]", "float[b, 6]"})
      .given({"int32[3, 90] in [-1, 2]"})
      .matches_reference()
      .given({"int32[5, 2] in [-1, 2]"})
      .matches_reference()
      .given({"int32[1, 0] {}"})
      .gives({"float[1, 6] {0, 0, 0, 0, 0, 0}", "float[1, 6] {0, 0, 0, 0, 0, 0}",
              "float[1, 6] {0, 0, 0, 0, 0, 0}"});
}

TEST_CASE("TfIdfVectorizer reads words") {
  Model(9, R"(g (string[n] x) => (float[] y) {
                y = TfIdfVectorizer<mode = "TF", min_gram_length = 1, max_gram_length = 2,
                                    max_skip_count = 0, ngram_counts = [0, 2], ngram_indexes = [0, 1, 2],
                                    pool_strings = ["to", "é", "to", "be"]>(x)
              })")
      .given({R"(string[7] {"to", "be", "or", "é", "to", "zz", "be"})"})
      .gives({"float[3] {2, 1, 1}"});
}

TEST_CASE("TfIdfVectorizer refuses a pool that does not fit its description") {
  const auto with = [](const std::string& pool) {
    return Model(9, R"(g (int64[n] x) => (float[] y) { y = TfIdfVectorizer<mode = "TF",
                       min_gram_length = 1, max_gram_length = 2, max_skip_count = 0, )" +
                        pool + ">(x) }");
  };
  with("ngram_counts = [0, 5], ngram_indexes = [0], pool_int64s = [1]").refused("ngram_counts");
  with("ngram_counts = [0, 0], ngram_indexes = [0], pool_int64s = [1]").refused("whole 2-grams");
  with("ngram_counts = [0], ngram_indexes = [0], pool_int64s = [1, 2]").refused("too few");
  with("ngram_counts = [0], ngram_indexes = [0, 1], pool_int64s = [1, 1]").refused("twice");
  with(R"(ngram_counts = [0], ngram_indexes = [0], pool_strings = ["a"])").refused("input's type");
}
