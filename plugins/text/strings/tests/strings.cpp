#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("StringConcat broadcasts") {
  Model(20, "g (string[n, 1] a, string[m] b) => (string[] y) { y = StringConcat(a, b) }")
      .infers({"string[n, m]"})
      .given({R"(string[2, 1] {"a", ""})", R"(string[2] {"é", "z"})"})
      .gives({R"(string[2, 2] {"aé", "az", "é", "z"})"})
      .given({R"(string[1, 1] {"a"})", "string[0] {}"})
      .gives({"string[1, 0] {}"});
}

TEST_CASE("StringSplit cuts at a delimiter or at runs of spaces, up to a limit") {
  Model(20, R"(g (string[n] x) => (string[] a, int64[] an, string[] b, int64[] bn) {
                 a, an = StringSplit<delimiter = "--">(x)
                 b, bn = StringSplit<maxsplit = 1>(x)
               })")
      .given({R"(string[3] {"--a----b", "  p  q r ", " "})"})
      .gives({R"(string[3, 4] {"", "a", "", "b", "  p  q r ", "", "", "", " ", "", "", ""})",
              "int64[3] {4, 1, 1}", R"(string[3, 2] {"--a----b", "", "p", "q r", "", ""})",
              "int64[3] {1, 2, 0}"})
      .given({"string[0] {}"})
      .gives({"string[0, 0] {}", "int64[0] {}", "string[0, 0] {}", "int64[0] {}"});
}

TEST_CASE("StringNormalizer drops stop words and changes case beyond ASCII") {
  Model(10, R"(g (string[1, n] x) => (string[] upper, string[] exact) {
                 upper = StringNormalizer<case_change_action = "UPPER", stopwords = ["Über", "a"]>(x)
                 exact = StringNormalizer<case_change_action = "LOWER", is_case_sensitive = 1,
                                          stopwords = ["a"]>(x)
               })")
      .given({R"(string[1, 4] {"üBER", "A", "a", "Привет é"})"})
      .gives({R"(string[1, 1] {"ПРИВЕТ É"})", R"(string[1, 3] {"über", "a", "привет é"})"})
      .given({R"(string[1, 1] {"a"})"})
      .gives({R"(string[1, 1] {""})", R"(string[1, 1] {""})"});
  Model(10, "g (string[2, 2] x) => (string[] y) { y = StringNormalizer(x) }").refused("[1, n]");
  Model(10, R"(g (string[2] x) => (string[] y) { y = StringNormalizer<locale = "tr_TR">(x) })")
      .refused("the letter i");
}

TEST_CASE("RegexFullMatch matches whole strings") {
  Model(20, R"(g (string[n] x) => (bool[] y) { y = RegexFullMatch<pattern = "\\pL.\\d+">(x) })")
      .given({R"(string[4] {"éé12", "ab1 ", "", "1b1"})"})
      .gives({"bool[4] {1, 0, 0, 0}"});
  Model(20, R"(g (string[n] x) => (bool[] y) { y = RegexFullMatch<pattern = "a[">(x) })")
      .given({R"(string[1] {"a"})"})
      .fails("the pattern a[ is invalid");
}

TEST_CASE("Tokenizer takes the longest matches, and pads its rows") {
  Model(20, R"(g (string[n] x) => (string[] y) {
                 y = com.microsoft.Tokenizer<tokenexp = "a|ab|\\pL\\d*|", pad_value = "#", mark = 0,
                                             mincharnum = 1>(x)
               })")
      .given({R"(string[3] {"ab, é12 a", "", "- x"})"})
      .matches_reference()
      .given({R"(string[1] {"..."})"})
      .matches_reference();
  Model(20, R"(g (string[n] x) => (string[] y) {
                 y = com.microsoft.Tokenizer<pad_value = "#", mark = 0, mincharnum = 1>(x)
               })")
      .refused("either tokenexp or separators");
}

TEST_CASE("Tokenizer cuts at separators, drops short pieces and marks both ends") {
  Model(17, R"x(g (string[n] x) => (string[] y, string[] marked, string[] letters) {
                 y = com.microsoft.Tokenizer<separators = [" ", "[.,]+", "ab"], mark = 0, mincharnum = 1,
                     pad_value = "#">(x)
                 marked = com.microsoft.Tokenizer<separators = [" "], mark = 1, mincharnum = 3,
                     pad_value = "">(x)
                 letters = com.microsoft.Tokenizer<separators = [""], mark = 0, mincharnum = 1,
                     pad_value = "#">(x)
               })x")
      .given({R"(string[4] {"one,. two  cabs", "", " é éé ééé ", "whole"})"})
      .matches_reference();
}
