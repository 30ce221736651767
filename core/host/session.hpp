// The host's side of one call into a plugin.
#pragma once

#include <algorithm>
#include <cstring>
#include <exception>
#include <map>
#include <memory>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/ir/graph.hpp"
#include "onnxconv/devices.h"

namespace onnxconv::core {

class Inferrer;
class StepWriter;
struct Plugin;

/// Ends a rewrite that needs an op which no plugin has, or which was overridden, and says which.
struct Abandoned : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Before a kernel's name, it says that this is the file of another op's formula. So a plugin that
/// hands it on keeps its default kernel, and does not get a file of its own that has the same name.
inline constexpr std::string_view settled_kernel = "./";

struct Session {
  Model& model;
  Node& node;
  /// Set in the phases that allow the functions which need them.
  Inferrer* inferrer = nullptr;
  StepWriter* writer = nullptr;
  bool rewriting = false;
  /// The plugin of the rewrite or the lowering, which need not be that of the node.
  const Plugin* plugin = nullptr;

  /// Values from here on were made in this call.
  size_t first_new_value = model.value_count();
  std::vector<Node*> new_nodes{};
  std::vector<Value*> replaced{};
  const Term* formula = nullptr;
  std::set<std::string> kernels{};
  std::map<const Term*, oc_formula_info> formula_infos{};

  std::exception_ptr failure{};
  std::vector<std::shared_ptr<void>> kept{};

  /// Calls a plugin's function with this session and its node, and throws what failed in it.
  template <class Function, class... Arguments>
  auto call(Function function, Arguments... arguments) {
    auto* self = reinterpret_cast<oc_session*>(this);
    auto* subject = reinterpret_cast<oc_node*>(&node);
    if constexpr (std::is_void_v<decltype(function(self, subject, arguments...))>) {
      function(self, subject, arguments...);
      if (failure) std::rethrow_exception(failure);
    } else {
      const auto result = function(self, subject, arguments...);
      if (failure) std::rethrow_exception(failure);
      return result;
    }
  }

  /// Keeps a container until the call ends, and gives its elements.
  template <class Container>
  auto keep(Container container) {
    const auto held = std::make_shared<Container>(std::move(container));
    kept.push_back(held);
    return held->data();
  }

  oc_text keep_text(std::string text) {
    const size_t size = text.size();
    return {keep(std::move(text)), size};
  }

  const Plugin& running_plugin() const;
  /// The kernels that the plugin asked for, or its default one.
  std::set<std::string> needed_kernels() const;
};

const oc_host& host_table();
const oc_devices_extension& devices_extension();

// Each of these sets its share of the table.
void add_reading_functions(oc_host& host);
void add_building_functions(oc_host& host);
void add_composing_functions(oc_host& host);
void add_writing_functions(oc_host& host);

/// Makes a C function of one that takes a Session and may throw.
template <auto Function>
struct Guarded;
template <class Result, class... Arguments, Result (*Function)(Session&, Arguments...)>
struct Guarded<Function> {
  static Result call(oc_session* handle, Arguments... arguments) noexcept {
    Session& session = *reinterpret_cast<Session*>(handle);
    try {
      if (!session.failure) return Function(session, arguments...);
    } catch (...) {
      session.failure = std::current_exception();
    }
    return Result();
  }
};
template <auto Function>
inline constexpr auto guarded = &Guarded<Function>::call;

/// Fills an info struct. An older plugin's is shorter.
template <class Info>
void fill(Info* target, Info info) {
  info.size = std::min(target->size, sizeof(Info));
  std::memcpy(target, &info, info.size);
}

inline std::string_view to_view(oc_text text) { return {text.data, text.size}; }
inline oc_text to_text(std::string_view text) { return {text.data(), text.size()}; }
inline oc_value* to_handle(Value* value) { return reinterpret_cast<oc_value*>(value); }
inline oc_node* to_handle(Node* node) { return reinterpret_cast<oc_node*>(node); }
inline oc_graph* to_handle(Graph* graph) { return reinterpret_cast<oc_graph*>(graph); }

/// These three refuse a null handle.
Value& from_handle(oc_value* value);
Node& from_handle(oc_node* node);
Graph& from_handle(oc_graph* graph);
/// Null stays null.
std::vector<Value*> from_handles(oc_value* const* values, size_t count);

inline Dim from_raw(oc_dim dim) { return {dim.constant, dim.expression}; }
/// Borrows the type's dims.
oc_type to_raw(const Type& type);
Type from_raw(const oc_type& raw);

}  // namespace onnxconv::core
