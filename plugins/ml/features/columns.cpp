// Ops that scale, fill in, pick and join columns of features.
#include "entries.hpp"

namespace features {
namespace {

void require_per_feature(Value x, Value table) {
  if (length(table) == 1 || x.rank() == 0) return;
  unify(x.dim(-1), length(table), "the features of a row and of the model");
}

struct Scaler {
  struct Config {
    Value offset;
    Value scale;
  };

  static Config extract_config(const Node& node) {
    const auto read = [&](std::string_view name, float fallback) {
      auto numbers = node.get<std::vector<float>>(name, {});
      if (numbers.empty()) numbers.push_back(fallback);
      return new_weight(name, {std::ssize(numbers)}, numbers);
    };
    return {read("offset", 0), read("scale", 1)};
  }

  static void infer_types(const Config& config, Inference& node) {
    require_per_feature(node.input(0), config.offset);
    require_per_feature(node.input(0), config.scale);
    node.set_output(0, Element::float32, node.input(0).shape());
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("feature_scaling.hpp");
    code.call("scale_features", code.input(0), config.offset, config.scale);
  }
};

struct Binarizer {
  struct Config {
    float threshold;
  };

  static Config extract_config(const Node& node) { return {node.get<float>("threshold", 0)}; }

  static void infer_types(const Config&, Inference& node) {
    node.set_output(0, node.input(0).type());
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("feature_scaling.hpp");
    code.call("binarize", code.input(0), config.threshold);
  }
};

struct Imputer {
  struct Config {
    Value substitutes;
    float missing_float;
    int64_t missing_integer;
  };

  static Config extract_config(const Node& node) {
    const Value substitutes = required_list(node, {"imputed_value_floats", "imputed_value_int64s"});
    return {as_weight("imputed_values", substitutes), node.get<float>("replaced_value_float", 0),
            node.get<int64_t>("replaced_value_int64", 0)};
  }

  static void infer_types(const Config& config, Inference& node) {
    const Value x = node.input(0);
    require(is_float(x.element()) == is_float(config.substitutes.element()), "it cannot put ",
            config.substitutes.element(), " into ", x.type());
    require_per_feature(x, config.substitutes);
    node.set_output(0, x.type());
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("feature_scaling.hpp");
    code.call("impute", code.input(0), config.substitutes,
              is_float(config.substitutes.element()) ? Code(config.missing_float)
                                                     : Code(config.missing_integer));
  }
};

struct Normalizer {
  struct Config {
    Code norm;
  };

  static Config extract_config(const Node& node) {
    const std::string norm = node.choice("norm", {"MAX", "L1", "L2"});
    if (norm == "MAX") return {"RowNorm::max"};
    return {norm == "L1" ? "RowNorm::l1" : "RowNorm::l2"};
  }

  static void infer_types(const Config&, Inference& node) {
    require_rank(node.input(0), 1, 2);
    node.set_output(0, Element::float32, node.input(0).shape());
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("feature_scaling.hpp");
    code.call("normalize_features", code.input(0), config.norm);
  }
};

struct ArrayFeatureExtractor : NoConfig {
  static void infer_types(const Config&, Inference& node) {
    const Value x = node.input(0);
    require_rank(x, 1, onnxconv::max_rank);
    MaybeDims shape = x.rank() == 1 ? Dims{1, 0} : x.shape();
    if (shape) shape->back() = node.input(1).size();
    node.set_output(0, x.element(), shape);
  }

  static void emit(const Config&, Emitter& code) {
    include_kernel("feature_selection.hpp");
    code.call("select_features", code.input(0), code.input(1));
  }
};

struct FeatureVectorizer {
  struct Config {
    Int64s widths;
  };

  static Config extract_config(const Node& node) { return {node.get<Int64s>("inputdimensions")}; }

  static void infer_types(const Config& config, Inference& node) {
    const Values inputs = node.inputs();
    require(config.widths.size() == inputs.size(), "inputdimensions is ", config.widths,
            ", but there are ", inputs.size(), " inputs");
    Dim rows;
    Dim width = 0;
    for (size_t i = 0; i < inputs.size(); ++i) {
      require(config.widths[i] >= 0 && config.widths[i] <= INT32_MAX, "an input cannot have ",
              config.widths[i], " features");
      const bool is_one_row = inputs[i].rank().value_or(2) < 2;
      rows = unify(rows, is_one_row ? Dim(1) : inputs[i].dim(0), "the inputs' numbers of rows");
      width = width + config.widths[i];
    }
    node.set_output(0, Element::float32, Dims{rows, width});
  }

  static void emit(const Config& config, Emitter& code) {
    std::vector<Code> blocks;
    for (size_t i = 0; i < config.widths.size(); ++i) {
      blocks.push_back(Code::braced({code.input(i), config.widths[i]}));
    }
    include_kernel("feature_selection.hpp");
    code.call(templated("join_features", code.input(0).element()), blocks);
  }
};

}  // namespace

Entries column_ops() {
  return {
      op<Scaler>("ai.onnx.ml::Scaler", since(1), trait::elementwise),
      op<Binarizer>("ai.onnx.ml::Binarizer", since(1), trait::discontinuous),
      op<Imputer>("ai.onnx.ml::Imputer", since(1), trait::discontinuous),
      op<Normalizer>("ai.onnx.ml::Normalizer", since(1)),
      op<ArrayFeatureExtractor>("ai.onnx.ml::ArrayFeatureExtractor", since(1), trait::moves_data),
      op<FeatureVectorizer>("ai.onnx.ml::FeatureVectorizer", since(1), trait::moves_data)};
}

}  // namespace features
