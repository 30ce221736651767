#include "core/host/session.hpp"

#include <algorithm>
#include <numeric>

#include "core/error.hpp"
#include "core/host/plugin_options.hpp"
#include "core/host/registry.hpp"
#include "core/ir/printer.hpp"
#include "onnxconv/extensions.h"
#include "onnxconv/runtime/shape.hpp"

namespace onnxconv::core {
namespace {

void fail([[maybe_unused]] Session& session, oc_text message) {
  throw ModelError(std::string(to_view(message)));
}

void make_weight([[maybe_unused]] Session& session, oc_value* handle, oc_text name) {
  Value& value = from_handle(handle);
  if (!value.constant) refuse("the plugin took a value that is no constant for a weight");
  value.name = to_view(name);
  value.learned = true;
}

void make_table([[maybe_unused]] Session& session, oc_value* handle) {
  Value& value = from_handle(handle);
  if (!value.learned || element_type(value.type.element).bits < 8) {
    refuse("the plugin took a value that is no weight of whole bytes for a table");
  }
  value.is_table = true;
}

void note_permutation(Session& session, oc_value* handle, const int64_t* first, size_t count) {
  Node* node = from_handle(handle).producer;
  if (!session.rewriting || std::ranges::count(session.new_nodes, node) == 0) return;
  const std::span permutation(first, count);
  std::vector<int64_t> axes(count);
  std::iota(axes.begin(), axes.end(), 0);
  if (count > max_rank || !std::ranges::is_permutation(permutation, axes)) {
    refuse("the plugin took a list of axes for a permutation that is none");
  }
  // The node that it stands for may have been in another layout already.
  if (node->layout.size() != count) node->layout = axes;
  for (int64_t& axis : node->layout) {
    axis = permutation[static_cast<size_t>(axis)];
  }
}

void warn(Session& session, oc_text message) {
  std::string line = describe(session.node) + ": " + std::string(to_view(message));
  std::ranges::replace_if(line, [](unsigned char c) { return c < ' '; }, ' ');
  if (session.model.warnings.insert(line).second) session.model.warn(line);
}

const void* extension([[maybe_unused]] oc_session* session, oc_text name) {
  static constexpr oc_warnings_extension warnings{guarded<warn>};
  static constexpr oc_weights_extension weights{guarded<make_weight>};
  static constexpr oc_tables_extension tables{guarded<make_table>};
  static constexpr oc_layout_extension layout{guarded<note_permutation>};
  if (to_view(name) == OC_OPTIONS_EXTENSION) return &options_extension();
  if (to_view(name) == OC_DEVICES_EXTENSION) return &devices_extension();
  if (to_view(name) == OC_WARNINGS_EXTENSION) return &warnings;
  if (to_view(name) == OC_TABLES_EXTENSION) return &tables;
  if (to_view(name) == OC_LAYOUT_EXTENSION) return &layout;
  return to_view(name) == OC_WEIGHTS_EXTENSION ? &weights : nullptr;
}

template <class Object, class Handle>
Object* unwrap(Handle* handle) {
  if (handle == nullptr) refuse("the plugin used an operand or a result that is left out");
  return reinterpret_cast<Object*>(handle);
}

}  // namespace

const oc_host& host_table() {
  static const oc_host table = [] {
    oc_host host{};
    host.size = sizeof(host);
    host.extension = extension;
    host.fail = guarded<fail>;
    host.failed = [](oc_session* session) -> int32_t {
      return reinterpret_cast<Session*>(session)->failure ? 1 : 0;
    };
    add_reading_functions(host);
    add_building_functions(host);
    add_composing_functions(host);
    add_writing_functions(host);
    return host;
  }();
  return table;
}

const Plugin& Session::running_plugin() const {
  return plugin != nullptr ? *plugin : *node.implementation->plugin;
}

std::set<std::string> Session::needed_kernels() const {
  const Plugin& owner = running_plugin();
  std::set<std::string> files;
  const auto add_twin = [&](const std::string& name) {
    if (writer == nullptr || node.lowering == nullptr) return false;
    const std::string twin = owner.kernel_file(fmt::format("{}_{}", model.target->name, name));
    const bool exists = model.registry->source("onnxconv/kernels/" + twin) != nullptr;
    if (exists) files.insert(twin);
    return exists;
  };
  bool names_its_own = false;
  for (const std::string& name : kernels) {
    const bool is_settled = name.starts_with(settled_kernel);
    const std::string file = is_settled ? name.substr(settled_kernel.size()) : name;
    if (!add_twin(file)) files.insert(is_settled ? file : owner.kernel_file(file));
    names_its_own = names_its_own || !is_settled;
  }
  if (!names_its_own && !add_twin(owner.name + ".hpp") && !owner.default_kernel.empty()) {
    files.insert(owner.kernel_file(owner.default_kernel));
  }
  return files;
}

Value& from_handle(oc_value* value) { return *current(unwrap<Value>(value)); }
Node& from_handle(oc_node* node) { return *unwrap<Node>(node); }
Graph& from_handle(oc_graph* graph) { return *unwrap<Graph>(graph); }

std::vector<Value*> from_handles(oc_value* const* values, size_t count) {
  std::vector<Value*> result;
  for (oc_value* handle : std::span(values, count)) {
    result.push_back(current(reinterpret_cast<Value*>(handle)));
  }
  return result;
}

static_assert(sizeof(Dim) == sizeof(oc_dim));

oc_type to_raw(const Type& type) {
  return {.element = type.element,
          .container = type.container,
          .key = type.key,
          .optional = type.optional ? 1 : 0,
          .rank = type.shape ? std::ssize(*type.shape) : -1,
          .dims = type.shape ? reinterpret_cast<const oc_dim*>(type.shape->data()) : nullptr};
}

Type from_raw(const oc_type& raw) {
  Type type{raw.element, std::nullopt, raw.container, raw.optional != 0, raw.key};
  if (raw.rank >= 0) {
    const auto* dims = reinterpret_cast<const Dim*>(raw.dims);
    type.shape.emplace(dims, dims + raw.rank);
  }
  return type;
}

}  // namespace onnxconv::core
