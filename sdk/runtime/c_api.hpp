// What NAME_c.cpp needs to put a model's class behind the functions of c_api.h.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <type_traits>

#include "onnxconv/runtime/c_api.h"
#include "onnxconv/runtime/context.hpp"
#include "onnxconv/runtime/loading.hpp"
#include "onnxconv/runtime/metadata.hpp"

#if !defined(__cpp_exceptions)
#error "The C API needs exceptions, which it turns into errors."
#endif

namespace onnxconv::c_api {

/// One call of `forward`. The number of inputs and their element types were checked.
class Call {
 public:
  Context& ctx;
  std::span<const onnxconv_port> input_ports;
  std::span<const onnxconv_tensor> inputs;
  std::span<onnxconv_tensor> outputs;
  /// The model's State, if it has one.
  void* state;

  template <class T>
  View<T> input(size_t index) const {
    const Shape shape = input_shape(index, alignof(T));
    if constexpr (std::is_same_v<T, std::string>) {
      return copy_strings(static_cast<const onnxconv_string*>(inputs[index].data), shape);
    } else {
      return View<T>(static_cast<const T*>(inputs[index].data), shape);
    }
  }

  template <class T>
  void output(size_t index, const View<T>& tensor) const {
    if constexpr (std::is_same_v<T, std::string>) {
      output(index, point_to_strings(tensor));
    } else {
      hand_over(index, tensor.shape(), tensor.data(), tensor.buffer());
    }
  }

 private:
  Shape input_shape(size_t index, size_t element_alignment) const;
  View<std::string> copy_strings(const onnxconv_string* strings, const Shape& shape) const;
  View<onnxconv_string> point_to_strings(const View<std::string>& strings) const;
  void hand_over(size_t index, const Shape& shape, const void* data, Buffer buffer) const;
};

/// A model's State, with its type erased.
struct StateType {
  /// A copy of `other`, or a new one if that is null.
  std::shared_ptr<void> (*make)(const void* other);
  void (*reset)(void* state);
};

template <class State>
inline constexpr StateType state_type{
    [](const void* other) -> std::shared_ptr<void> {
      return other != nullptr ? std::make_shared<State>(*static_cast<const State*>(other))
                              : std::make_shared<State>();
    },
    [](void* state) { static_cast<State*>(state)->reset(); }};

/// A model's class, with its type erased.
struct Definition {
  const char* name;
  std::span<const onnxconv_port> inputs;
  std::span<const onnxconv_port> outputs;
  std::shared_ptr<const void> (*from_file)(const char* path, Loading loading);
  std::shared_ptr<const void> (*from_memory)(std::span<const std::byte> bytes);
  void (*touch_weights)(const void* model);
  void (*forward)(const void* model, const Call& call);
  Metadata (*metadata)();
  const StateType* state = nullptr;
};

template <class Model>
std::shared_ptr<const void> from_file(const char* path, Loading loading) {
  if (path != nullptr) return std::make_shared<Model>(std::string(path), loading);
  if constexpr (std::is_default_constructible_v<Model>) return std::make_shared<Model>();
  fail("the path is null, but the model was converted without --embed-weights");
}

template <class Model>
std::shared_ptr<const void> from_memory(std::span<const std::byte> bytes) {
  return std::make_shared<Model>(bytes);
}

template <class Model>
void touch_weights(const void* model) {
  static_cast<const Model*>(model)->touch_weights();
}

onnxconv_model* load_file(const Definition& definition, const char* path, Loading loading,
                          onnxconv_error* error);
onnxconv_model* load_memory(const Definition& definition, const void* bytes, size_t size,
                            onnxconv_error* error);
bool read_metadata(const Definition& definition, size_t index, onnxconv_metadata* entry);
/// The table without the functions that need the definition.
onnxconv_api common_table(const Definition& definition);

template <const Definition& definition>
onnxconv_api table() {
  onnxconv_api api = common_table(definition);
  api.load_file = [](const char* path, onnxconv_error* error) {
    return load_file(definition, path, Loading::copy, error);
  };
  api.map_file = [](const char* path, onnxconv_error* error) {
    return load_file(definition, path, Loading::map, error);
  };
  api.load_memory = [](const void* bytes, size_t size, onnxconv_error* error) {
    return load_memory(definition, bytes, size, error);
  };
  api.metadata = [](size_t index, onnxconv_metadata* entry) {
    return read_metadata(definition, index, entry);
  };
  return api;
}

}  // namespace onnxconv::c_api
