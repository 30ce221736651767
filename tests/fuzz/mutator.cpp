// Changes one part of a model at a time. Nearly every change of its bytes would fail to parse.
#include <onnx/onnx_pb.h>

#include <array>
#include <cstring>
#include <limits>
#include <random>

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace {

class Mutator {
 public:
  explicit Mutator(unsigned seed) : random_(seed) {}

  void mutate(onnx::ModelProto& model) {
    if (below(16) == 0) {
      any(*model.mutable_opset_import()).set_version(below(28));
    } else {
      mutate(*model.mutable_graph());
    }
  }

 private:
  int below(int count) { return static_cast<int>(random_() % static_cast<unsigned>(count)); }

  template <class List>
  typename List::value_type& any(List& list) {
    return list.empty() ? *list.Add() : list[below(list.size())];
  }

  int64_t number() {
    constexpr std::array<int64_t, 10> edges{INT64_MIN,     INT64_MAX, INT32_MIN, INT32_MAX,
                                            1LL << 32,     1LL << 62, 65536,     -1000,
                                            INT64_MAX - 1, 100};
    return below(4) == 0 ? edges.at(below(edges.size())) : below(11) - 3;
  }

  float real() {
    using Limits = std::numeric_limits<float>;
    constexpr std::array edges{Limits::infinity(), Limits::quiet_NaN(), Limits::max(), 1e-30F,
                               0.5F};
    return below(3) == 0 ? edges.at(below(edges.size())) : static_cast<float>(number());
  }

  // Makes a list shorter or longer, or changes one of its items.
  template <class List, class Change>
  void edit(List& list, const Change& change) {
    const int choice = below(8);
    if (choice == 0 && !list.empty()) {
      list.erase(list.begin() + below(list.size()));
    } else {
      change(choice == 1 ? *list.Add() : any(list));
    }
  }

  void mutate(onnx::TensorProto& tensor) {
    std::string& raw = *tensor.mutable_raw_data();
    if (below(4) == 0) {
      edit(*tensor.mutable_dims(), [&](int64_t& dim) { dim = below(5); });
      refill(tensor);
    } else if (tensor.data_type() == onnx::TensorProto::INT64 && raw.size() >= 8) {
      const int64_t item = number();
      std::memcpy(&raw[8 * below(static_cast<int>(raw.size() / 8))], &item, 8);
    } else if (raw.size() >= 4) {
      const float item = real();
      std::memcpy(&raw[4 * below(static_cast<int>(raw.size() / 4))], &item, 4);
    } else if (tensor.int64_data_size() > 0) {
      any(*tensor.mutable_int64_data()) = number();
    } else if (tensor.float_data_size() > 0) {
      any(*tensor.mutable_float_data()) = real();
    }
  }

  // Gives a tensor as many elements as its dims say.
  void refill(onnx::TensorProto& tensor) {
    using Proto = onnx::TensorProto;
    double count = 1;
    for (const int64_t dim : tensor.dims()) {
      count *= static_cast<double>(dim);
    }
    Proto filled;
    filled.set_name(tensor.name());
    filled.set_data_type(tensor.data_type());
    *filled.mutable_dims() = tensor.dims();
    for (int i = 0; i < count && count < 500; ++i) {
      switch (tensor.data_type()) {
        case Proto::FLOAT:
          filled.add_float_data(real());
          break;
        case Proto::DOUBLE:
          filled.add_double_data(real());
          break;
        case Proto::INT64:
          filled.add_int64_data(number());
          break;
        case Proto::STRING:
          filled.add_string_data("a");
          break;
        default:
          filled.add_int32_data(static_cast<int32_t>(number()));
      }
    }
    tensor = filled;
  }

  void mutate(onnx::AttributeProto& attribute) {
    if (attribute.has_g()) mutate(*attribute.mutable_g());
    if (attribute.has_t()) mutate(*attribute.mutable_t());
    if (attribute.has_i()) attribute.set_i(number());
    if (attribute.has_f()) attribute.set_f(real());
    if (attribute.ints_size() > 0) edit(*attribute.mutable_ints(), [&](auto& i) { i = number(); });
    if (attribute.floats_size() > 0)
      edit(*attribute.mutable_floats(), [&](auto& f) { f = real(); });
    if (attribute.strings_size() > 0)
      edit(*attribute.mutable_strings(), [&](auto& s) { mutate(s); });
    if (attribute.has_s()) mutate(*attribute.mutable_s());
  }

  static void mutate(std::string& text) {
    const size_t size = text.size();
    text.resize(size + 8);
    text.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(text.data()), size, text.size()));
  }

  void mutate(onnx::TypeProto::Tensor& type) {
    const int choice = below(12);
    if (choice == 0) return type.clear_shape();
    if (choice < 3) return type.set_elem_type(below(28));
    edit(*type.mutable_shape()->mutable_dim(), [&](onnx::TensorShapeProto::Dimension& dim) {
      if (choice < 6) return dim.set_dim_param(std::string(1, static_cast<char>('a' + choice)));
      dim.set_dim_value(number());
    });
  }

  void make_constant(onnx::GraphProto& graph) {
    const onnx::ValueInfoProto& input = any(*graph.mutable_input());
    onnx::TensorProto& tensor = *graph.add_initializer();
    tensor.set_name(input.name());
    tensor.set_data_type(input.type().tensor_type().elem_type());
    for (const auto& dim : input.type().tensor_type().shape().dim()) {
      tensor.add_dims(dim.dim_value());
    }
    refill(tensor);
  }

  std::string any_name(onnx::GraphProto& graph) {
    const int choice = below(8);
    if (choice < 3 && graph.input_size() > 0) return any(*graph.mutable_input()).name();
    if (choice < 5 && graph.initializer_size() > 0) return any(*graph.mutable_initializer()).name();
    return choice == 7 ? "" : any(*any(*graph.mutable_node()).mutable_output());
  }

  void mutate(onnx::GraphProto& graph) {
    onnx::NodeProto& node = any(*graph.mutable_node());
    const int choice = below(16);
    if (choice < 5 && node.attribute_size() > 0) {
      edit(*node.mutable_attribute(), [&](auto& attribute) { mutate(attribute); });
    } else if (choice < 8 && graph.initializer_size() > 0) {
      mutate(any(*graph.mutable_initializer()));
    } else if (choice < 11) {
      mutate(*any(*graph.mutable_input()).mutable_type()->mutable_tensor_type());
    } else if (choice < 13) {
      make_constant(graph);
    } else if (choice < 15) {
      const std::string name = any_name(graph);
      edit(*node.mutable_input(), [&](std::string& input) { input = name; });
    } else {
      edit(*node.mutable_output(), [&](std::string& output) { output = below(2) ? "" : "more"; });
    }
  }

  std::minstd_rand random_;
};

}  // namespace

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  onnx::ModelProto model;
  if (seed % 16 != 0 && model.ParseFromArray(data, static_cast<int>(size))) {
    Mutator(seed).mutate(model);
    const size_t needed = model.ByteSizeLong();
    if (needed <= max_size && model.SerializeToArray(data, static_cast<int>(needed))) return needed;
  }
  return LLVMFuzzerMutate(data, size, max_size);
}
