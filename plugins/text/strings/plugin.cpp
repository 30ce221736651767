#include "onnxconv/plugin.hpp"
#include "onnxconv/sdk/composite.hpp"
#include "onnxconv/sdk/weights.hpp"

using namespace onnxconv::sdk;

namespace {

struct StringConcat : NoConfig {
  static void infer_types(const Config&, Inference& node) {
    node.set_output(0, Element::string, broadcast(node.inputs()));
  }

  static void emit(const Config&, Emitter& code) {
    code.call("string_concat", code.input(0), code.input(1));
  }
};

struct StringSplit {
  struct Config {
    std::string delimiter;
    int64_t max_splits;
  };

  static Config extract_config(const Node& node) {
    return {node.get<std::string>("delimiter", ""), node.get<int64_t>("maxsplit", -1)};
  }

  static void infer_types(const Config&, Inference& node) {
    const MaybeDims shape = node.input(0).shape();
    node.set_output(0, Element::string, shape ? join(*shape, {Dim()}) : shape);
    node.set_output(1, Element::int64, shape);
  }

  static void emit(const Config& config, Emitter& code) {
    code.call_tuple(2, "string_split", code.input(0),
                    Options()
                        .add("delimiter", quoted(config.delimiter), quoted(""))
                        .add("max_splits", config.max_splits, -1));
  }
};

struct StringNormalizer {
  struct Config {
    std::string action;
    bool case_sensitive;
    Value stop_words;
  };

  static Config extract_config(const Node& node) {
    // All other languages agree on the case of each letter.
    const auto locale = node.get<std::string>("locale", "");
    for (const char* language : {"tr", "az", "crh", "ku", "tt"}) {
      require(locale.substr(0, locale.find_first_of("_-.")) != language, "the locale ", locale,
              " has its own rules for the letter i, which are not supported");
    }
    const auto words = node.get<std::vector<std::string>>("stopwords", {});
    return {
        node.choice("case_change_action", {"NONE", "LOWER", "UPPER"}),
        node.get<bool>("is_case_sensitive", false),
        words.empty() ? Value() : as_weight("stop_words", constant({std::ssize(words)}, words))};
  }

  static void infer_types(const Config& config, Inference& node) {
    require_rank(node.input(0), 1, 2);
    MaybeDims shape = node.input(0).shape();
    if (shape) {
      require(shape->size() == 1 || !differ(shape->front(), 1), "the input has the shape ", *shape,
              ", but must be [n] or [1, n]");
      shape->back() = config.stop_words ? Dim() : max(shape->back(), 1);
    }
    node.set_output(0, Element::string, shape);
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("normalize_strings.hpp");
    Options options;
    if (config.action == "LOWER") options.add("change_to", "LetterCase::lower");
    if (config.action == "UPPER") options.add("change_to", "LetterCase::upper");
    if (config.stop_words) {
      options.add("case_sensitive", config.case_sensitive, false)
          .add("stop_words", config.stop_words);
    }
    code.call("normalize_strings", code.input(0), options);
  }
};

// Declares a pattern that is compiled once.
Code compiled(Emitter& code, const std::string& pattern) {
  include_kernel("regex.hpp");
  Code name = code.new_variable("pattern");
  code.line("static const Regex " + call(name, quoted(pattern)) + ";");
  return name;
}

struct RegexFullMatch {
  struct Config {
    std::string pattern;
  };

  static Config extract_config(const Node& node) { return {node.get<std::string>("pattern")}; }

  static void infer_types(const Config&, Inference& node) {
    node.set_output(0, Element::boolean, node.input(0).shape());
  }

  static void emit(const Config& config, Emitter& code) {
    code.call("regex_full_match", code.input(0), compiled(code, config.pattern));
  }
};

// ONNX Runtime's op, with which scikit-learn's text vectorizers are exported.
struct Tokenizer {
  struct Config {
    std::optional<std::string> pattern;
    std::vector<std::string> separators;
    std::string padding;
    int64_t shortest;
    bool marks;
  };

  static Config extract_config(const Node& node) {
    Config config{node.find<std::string>("tokenexp"),
                  node.get<std::vector<std::string>>("separators", {}),
                  node.get<std::string>("pad_value"), node.get<int64_t>("mincharnum"),
                  node.get<bool>("mark")};
    require(config.pattern.has_value() == config.separators.empty(),
            "it needs either tokenexp or separators");
    // Both ask for each character.
    if (config.pattern == "." || config.separators == std::vector<std::string>{""})
      config.pattern = "(?s).";
    return config;
  }

  static void infer_types(const Config&, Inference& node) {
    const Value x = required_input(node, 0);
    require(x.element() == Element::string, "its input is ", x.element(), ", not string");
    node.set_output(0, Element::string, x.shape() ? join(*x.shape(), {Dim()}) : x.shape());
  }

  static void emit(const Config& config, Emitter& code) {
    const Options options = Options("padding", quoted(config.padding))
                                .add("shortest", config.shortest, 1)
                                .add("marks", config.marks, false);
    if (config.pattern)
      return code.call("tokenize", code.input(0), compiled(code, *config.pattern), options);
    std::vector<Code> separators;
    for (const std::string& separator : config.separators) {
      separators.push_back(compiled(code, separator));
    }
    code.call("tokenize_between", code.input(0), separators, options);
  }
};

}  // namespace

ONNXCONV_PLUGIN("strings", op<StringConcat>("StringConcat", since(20)),
                op<StringSplit>("StringSplit", since(20)),
                op<StringNormalizer>("StringNormalizer", since(10)),
                op<RegexFullMatch>("RegexFullMatch", since(20)),
                op<Tokenizer>("com.microsoft::Tokenizer", since(1)));
