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
    return view<T>(inputs[index], input_ports[index].name);
  }

  template <class T>
  void output(size_t index, const View<T>& tensor) const {
    give(outputs[index], tensor);
  }

  /// The elements of the input `name`, or of a part of it.
  template <class T>
  View<T> view(const onnxconv_tensor& tensor, const char* name) const {
    const Shape shape = checked_shape(tensor, name, alignof(T));
    if constexpr (std::is_same_v<T, std::string>) {
      return copy_strings(static_cast<const onnxconv_string*>(tensor.data), shape);
    } else {
      return View<T>(static_cast<const T*>(tensor.data), shape);
    }
  }

  /// Sets all of an output, or of a part of it, but its element type.
  template <class T>
  void give(onnxconv_tensor& output, const View<T>& tensor) const {
    if constexpr (std::is_same_v<T, std::string>) {
      give(output, point_to_strings(tensor));
    } else {
      hand_over(output, tensor.shape(), tensor.data(), tensor.buffer());
    }
  }

 private:
  static Shape checked_shape(const onnxconv_tensor& tensor, const char* name,
                             size_t element_alignment);
  View<std::string> copy_strings(const onnxconv_string* strings, const Shape& shape) const;
  View<onnxconv_string> point_to_strings(const View<std::string>& strings) const;
  static void hand_over(onnxconv_tensor& output, const Shape& shape, const void* data,
                        Buffer buffer);
};

/// Fails unless the input `name`, or this part of it, has the element type.
void check_element(const onnxconv_tensor& tensor, const char* name, int32_t element);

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
  /// Of the inputs, and then of the outputs.
  std::span<const char* const> types;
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
const char* type_of(const Definition& definition, const onnxconv_port* port);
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
  api.type_of = [](const onnxconv_port* port) { return type_of(definition, port); };
  return api;
}

}  // namespace onnxconv::c_api
