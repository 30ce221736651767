// Sequences, maps and optionals as inputs and outputs of the C API.
#pragma once

#include "onnxconv/runtime/c_api.hpp"
#include "onnxconv/runtime/containers.hpp"

namespace onnxconv::c_api {

/// The element types of the tensors in one input or output, by their numbers.
struct Elements {
  int32_t value;
  int32_t key = 0;
};

class Reader {
 public:
  Reader(const Call& call, const char* name, Elements elements)
      : call_(call), name_(name), elements_(elements) {}

  template <class T>
  void read(const onnxconv_tensor& from, View<T>& tensor) const {
    tensor = view<T>(from, elements_.value);
  }

  template <class Key, class T>
  void read(const onnxconv_tensor& from, Map<Key, T>& map) const {
    const View<onnxconv_tensor> parts = view<onnxconv_tensor>(from, ONNXCONV_MAP);
    if (parts.size() != 2) fail("a map of input ", name_, " has ", parts.size(), " parts, not 2");
    const View<Key> keys = view<Key>(parts[0], elements_.key);
    const View<T> values = view<T>(parts[1], elements_.value);
    if (keys.size() != values.size()) {
      fail("a map of input ", name_, " has ", keys.size(), " keys and ", values.size(), " values");
    }
    for (int64_t i = 0; i < keys.size(); ++i) {
      map[keys[i]] = values[i];
    }
  }

  template <class Item>
  void read(const onnxconv_tensor& from, std::vector<Item>& items) const {
    for (const onnxconv_tensor& part : view<onnxconv_tensor>(from, ONNXCONV_SEQUENCE)) {
      read(part, items.emplace_back());
    }
  }

  template <class Value>
  void read(const onnxconv_tensor& from, std::optional<Value>& optional) const {
    const View<onnxconv_tensor> parts = view<onnxconv_tensor>(from, ONNXCONV_OPTIONAL);
    if (parts.size() > 1) fail("the optional input ", name_, " has ", parts.size(), " parts");
    if (parts.size() == 1) read(parts[0], optional.emplace());
  }

 private:
  template <class T>
  View<T> view(const onnxconv_tensor& from, int32_t element) const {
    check_element(from, name_, element);
    return call_.view<T>(from, name_);
  }

  const Call& call_;
  const char* name_;
  Elements elements_;
};

class Writer {
 public:
  Writer(const Call& call, Elements elements) : call_(call), elements_(elements) {}

  template <class T>
  void write(onnxconv_tensor& to, const View<T>& tensor) const {
    to.element = elements_.value;
    call_.give(to, tensor);
  }

  template <class Key, class T>
  void write(onnxconv_tensor& to, const Map<Key, T>& map) const {
    const Tensor<Key> keys = call_.ctx.allocate_output<Key>({std::ssize(map)});
    const Tensor<T> values = call_.ctx.allocate_output<T>({std::ssize(map)});
    for (int64_t i = 0; const auto& [key, value] : map) {
      keys[i] = key;
      values[i++] = value;
    }
    const Tensor<Part> parts = add_parts(to, ONNXCONV_MAP, 2);
    Writer(call_, {elements_.key}).write(parts[0], keys);
    write(parts[1], values);
  }

  template <class Item>
  void write(onnxconv_tensor& to, const std::vector<Item>& items) const {
    const Tensor<Part> parts = add_parts(to, ONNXCONV_SEQUENCE, std::ssize(items));
    for (int64_t i = 0; const Item& item : items) {
      write(parts[i++], item);
    }
  }

  template <class Value>
  void write(onnxconv_tensor& to, const std::optional<Value>& optional) const {
    const Tensor<Part> parts = add_parts(to, ONNXCONV_OPTIONAL, optional ? 1 : 0);
    if (optional) write(parts[0], *optional);
  }

 private:
  struct Part : onnxconv_tensor {
    Part() : onnxconv_tensor{} {}
    Part(const Part&) = delete;
    Part& operator=(const Part&) = delete;
    ~Part() { Buffer::from_handle(owner); }
  };
  static_assert(sizeof(Part) == sizeof(onnxconv_tensor));

  Tensor<Part> add_parts(onnxconv_tensor& to, int32_t kind, int64_t count) const {
    Tensor<Part> parts = call_.ctx.allocate_output<Part>({count});
    to.element = kind;
    call_.give(to, parts);
    return parts;
  }

  const Call& call_;
  Elements elements_;
};

template <class Value>
Value container_input(const Call& call, size_t index, Elements elements) {
  Value value;
  Reader(call, call.input_ports[index].name, elements).read(call.inputs[index], value);
  return value;
}

template <class Value>
void container_output(const Call& call, size_t index, Elements elements, const Value& value) {
  Writer(call, elements).write(call.outputs[index], value);
}

}  // namespace onnxconv::c_api
