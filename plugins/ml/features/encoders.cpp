// Ops that look labels up.
#include <algorithm>
#include <map>
#include <numeric>

#include "entries.hpp"
#include "onnxconv/kernels/label_order.hpp"

namespace features {
namespace {

template <class Key>
Int64s sorted_positions(const std::vector<Key>& keys) {
  std::map<Key, int64_t, onnxconv::LabelOrder> positions;
  for (int64_t i = 0; i < std::ssize(keys); ++i) {
    positions[keys[i]] = i;
  }
  Int64s order;
  for (const auto& entry : positions) {
    order.push_back(entry.second);
  }
  return order;
}

// The position of each distinct key, in LabelOrder. Of equal keys, the last counts.
Int64s sorted_positions(Value keys) {
  if (const auto strings = keys.strings()) return sorted_positions(*strings);
  if (const auto integers = keys.ints()) return sorted_positions(*integers);
  return sorted_positions(keys.numbers().value());
}

// The entries of `list` at these positions, and then those of `tail`.
Value pick(Value list, const Int64s& positions, Value tail = {}) {
  const Int64s shape{std::ssize(positions) + length(tail)};
  if (const auto strings = list.strings()) {
    std::vector<std::string> picked;
    for (const int64_t position : positions) {
      picked.push_back((*strings)[position]);
    }
    if (tail) picked.push_back(tail.strings()->front());
    return constant(shape, picked);
  }
  const NewConstant<std::byte> picked = new_constant(list.element(), shape);
  const size_t size = element_size(list.element());
  const std::byte* from = list.data<std::byte>().data();
  std::byte* to = picked.data.data();
  for (const int64_t position : positions) {
    to = std::copy_n(from + position * size, size, to);
  }
  if (tail) std::copy_n(tail.data<std::byte>().data(), size, to);
  return picked.value;
}

// The value for a label that is no key. Exporters also set the defaults of other types.
Value read_default(const Node& node, Element element) {
  const auto text = node.get<std::string>("default_string", "_Unused");
  const auto integer = node.get<int64_t>("default_int64", -1);
  const auto real = node.get<float>("default_float", -0.0F);
  if (const auto given = node.find<Value>("default_tensor")) {
    require(given->element() == element && length(*given) == 1, "default_tensor is ", given->type(),
            ", but must be one ", element);
    return *given;
  }
  if (element == Element::string) return constant({1}, std::vector{text});
  if (is_float(element)) return constant(element, {1}, {real});
  return symbolic(element, {1}, {integer});
}

struct Encoder {
  struct Config {
    Value keys;
    Value values;
  };

  static Config configure(const Node& node, Value keys, Value values) {
    require(length(keys) == length(values), "there are ", length(keys), " keys, but ",
            length(values), " values");
    require(keys.element() == node.input(0).element(), "the keys are ", keys.element(),
            ", but the input is ", node.input(0).type());
    const Int64s order = sorted_positions(keys);
    return {as_weight("label_keys", pick(keys, order)),
            as_weight("label_values", pick(values, order, read_default(node, values.element())))};
  }

  // The older ops go in either direction, by the type of their input.
  static Config either_way(const Node& node, Value strings, Value integers) {
    return node.input(0).element() == Element::string ? configure(node, strings, integers)
                                                      : configure(node, integers, strings);
  }

  static void infer_types(const Config& config, Inference& node) {
    node.set_output(0, config.values.element(), node.input(0).shape());
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("label_encoding.hpp");
    code.call("encode_labels", code.input(0), config.keys, config.values);
  }
};

struct CategoryMapper : Encoder {
  static Config extract_config(const Node& node) {
    return either_way(node, required_list(node, {"cats_strings"}),
                      required_list(node, {"cats_int64s"}));
  }
};

struct LabelEncoder : Encoder {
  static Config extract_config(const Node& node) {
    if (node.opset() < 2) {
      const Value classes = required_list(node, {"classes_strings"});
      Int64s indices(length(classes));
      std::iota(indices.begin(), indices.end(), 0);
      return either_way(node, classes, constant(indices));
    }
    return configure(
        node, required_list(node, {"keys_strings", "keys_int64s", "keys_floats", "keys_tensor"}),
        required_list(node, {"values_strings", "values_int64s", "values_floats", "values_tensor"}));
  }
};

struct OneHotEncoder {
  struct Config {
    Value categories;
    bool strict;
  };

  static Config extract_config(const Node& node) {
    return {as_weight("categories", required_list(node, {"cats_int64s", "cats_strings"})),
            !node.get<bool>("zeros", true)};
  }

  static void infer_types(const Config& config, Inference& node) {
    const Value x = node.input(0);
    require((x.element() == Element::string) == (config.categories.element() == Element::string),
            "the categories are ", config.categories.element(), ", but the input is ", x.type());
    MaybeDims shape = x.shape();
    if (shape) shape->push_back(config.categories.size());
    node.set_output(0, Element::float32, shape);
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("label_encoding.hpp");
    code.call("encode_one_hot", code.input(0), config.categories,
              Options().add("strict", config.strict, false));
  }
};

}  // namespace

Entries encoder_ops() {
  return {op<CategoryMapper>("ai.onnx.ml::CategoryMapper", since(1)),
          op<LabelEncoder>("ai.onnx.ml::LabelEncoder", since(1), trait::discontinuous),
          op<OneHotEncoder>("ai.onnx.ml::OneHotEncoder", since(1), trait::discontinuous)};
}

}  // namespace features
