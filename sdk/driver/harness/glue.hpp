// What the few lines that are written for each model need, to join it to the harness.
#pragma once

#include <algorithm>
#include <string>
#include <type_traits>
#include <vector>

#include "onnxconv/runtime/containers.hpp"
#include "sdk/driver/harness/messages.hpp"

namespace onnxconv::harness {

Shape shape_of(const Array& array);
Array& add_array(Datum& datum, const Shape& shape);

template <class T>
void read(const Array*& next, const Array* /*end*/, View<T>& view) {
  if constexpr (std::is_same_v<T, std::string>) {
    view = View<T>(next->strings.data(), shape_of(*next));
  } else {
    view = View<T>(reinterpret_cast<const T*>(next->bytes.data()), shape_of(*next));
  }
  ++next;
}

template <class Key, class T>
void read(const Array*& next, const Array* end, Map<Key, T>& map) {
  View<Key> keys;
  View<T> values;
  read(next, end, keys);
  read(next, end, values);
  for (int64_t i = 0; i < keys.size(); ++i) {
    map[keys[i]] = values[i];
  }
}

template <class Item>
void read(const Array*& next, const Array* end, std::vector<Item>& items) {
  while (next != end) {
    read(next, end, items.emplace_back());
  }
}

template <class Value>
void read(const Array*& next, const Array* end, std::optional<Value>& optional) {
  read(next, end, optional.emplace());
}

template <class T>
void append(Array& array, const T* elements, int64_t count) {
  if constexpr (std::is_same_v<T, std::string>) {
    array.strings.insert(array.strings.end(), elements, elements + count);
  } else {
    array.bytes.append(reinterpret_cast<const char*>(elements),
                       static_cast<size_t>(count) * sizeof(T));
  }
}

template <class T>
void write(Datum& datum, const View<T>& view) {
  append(add_array(datum, view.shape()), view.data(), view.size());
}

template <class Key, class T>
void write(Datum& datum, const Map<Key, T>& map) {
  add_array(datum, {std::ssize(map)});
  Array* values = &add_array(datum, {std::ssize(map)});
  for (const auto& entry : map) {
    append(values[-1], &entry.first, 1);
    append(values[0], &entry.second, 1);
  }
}

template <class Item>
void write(Datum& datum, const std::vector<Item>& items) {
  for (const Item& item : items) {
    write(datum, item);
  }
}

template <class Value>
void write(Datum& datum, const std::optional<Value>& optional) {
  datum.present = optional.has_value();
  if (optional) write(datum, *optional);
}

/// For two ranges of a device's memory.
template <class Range>
bool start_together(const Range& a, const Range& b) {
  return a.buffer == b.buffer && a.offset == b.offset;
}

/// One call of a model's `forward`.
struct Call {
  Context& ctx;
  const Request& request;
  /// Null if the outputs are not wanted.
  Reply* reply;
  /// If not empty, the bytes of the weights file, from which the model is loaded into `ctx` anew.
  std::span<const std::byte> weights{};
  /// Null unless the call is timed.
  DeviceUse* device_use = nullptr;

  template <class Model>
  Model load() const {
    if constexpr (!requires(const Model& model) { model.device(); }) {
      if (!weights.empty()) return Model(ctx, weights);
    }
    static const Model model(request.weights);
    return model;
  }

  template <class Value>
  Value input(size_t index) const {
    const Datum& datum = request.inputs[index];
    const Array* next = datum.arrays.data();
    Value value{};
    if (datum.present) read(next, next + datum.arrays.size(), value);
    return value;
  }

  template <class Value>
  void output(const Value& value) const {
    if (reply != nullptr) write(add_output(), value);
  }

  Datum& add_output() const;

  template <class Counts, class Device>
  void count_since(const Counts& before, const Device& device) const {
    if (device_use == nullptr) return;
    const Counts now = device.counts();
    DeviceUse& most = *device_use;
    most = {.name = device.name(),
            .is_software = device.is_software(),
            .subgroup = device.limits().subgroup,
            .workgroup = device.limits().workgroup,
            .submits = std::max(most.submits, now.submits - before.submits),
            .dispatches = std::max(most.dispatches, now.dispatches - before.dispatches),
            .pipelines = std::max(most.pipelines, now.pipelines - before.pipelines),
            .allocations = std::max(most.allocations, now.allocations - before.allocations),
            .bytes = std::max(most.bytes, now.bytes)};
  }
};

/// Loads the model on its first call, and runs it.
using Forward = void (*)(const Call& call);

/// The models in this program. The glue defines it.
extern const Forward forwards[];  // NOLINT(modernize-avoid-c-arrays)

}  // namespace onnxconv::harness
