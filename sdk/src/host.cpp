#include "host.hpp"

#include <exception>
#include <span>
#include <utility>

#include "onnxconv/sdk/registration.hpp"

// Written by onnxconv_add_plugin.
extern const oc_kernel onnxconv_embedded_files[];  // NOLINT(modernize-avoid-c-arrays)
extern const size_t onnxconv_embedded_file_count;

namespace onnxconv::sdk {
namespace detail {
namespace {

const oc_host* the_host = nullptr;
thread_local oc_session* the_session = nullptr;

struct HostFailure : std::exception {};

template <class T>
std::vector<const T*> addresses(const std::vector<T>& items) {
  std::vector<const T*> result;
  result.reserve(items.size());
  for (const T& item : items) {
    result.push_back(&item);
  }
  return result;
}

template <class T>
std::vector<const T*> addresses(const std::vector<std::shared_ptr<const T>>& items) {
  std::vector<const T*> result;
  result.reserve(items.size());
  for (const auto& item : items) {
    result.push_back(item.get());
  }
  return result;
}

}  // namespace

const oc_host& host_table() { return *the_host; }
oc_session* session() { return the_session; }

void check_session() {
  if (the_host->failed(the_session) != 0) throw HostFailure();
}

void guard(oc_session* session, void (*body)(const void*), const void* argument) noexcept {
  oc_session* outer = std::exchange(the_session, session);
  try {
    body(argument);
  } catch (const std::exception& error) {
    the_host->fail(session, to_text(error.what()));
  }
  the_session = outer;
}

const oc_plugin* describe(const oc_host* host, const char* name, const Entries& entries) {
  the_host = host;
  static const auto ops = addresses(entries.ops);
  static const auto rewrites = addresses(entries.rewrites);
  static const auto lowerings = addresses(entries.lowerings);
  static const auto targets = addresses(entries.targets);
  // A host that lacks some of our functions then asks to be upgraded.
  const uint32_t version = OC_ABI_VERSION + (host->size < sizeof(oc_host) ? 1 : 0);
  static const oc_plugin plugin{.abi_version = version,
                                .size = sizeof(oc_plugin),
                                .name = name,
                                .op_count = ops.size(),
                                .ops = ops.data(),
                                .rewrite_count = rewrites.size(),
                                .rewrites = rewrites.data(),
                                .kernel_count = onnxconv_embedded_file_count,
                                .kernels = onnxconv_embedded_files,
                                .lowering_count = lowerings.size(),
                                .lowerings = lowerings.data(),
                                .target_count = targets.size(),
                                .targets = targets.data()};
  return &plugin;
}

Entries single(const oc_op& op) {
  Entries entries;
  entries.ops.push_back(op);
  return entries;
}

static_assert(sizeof(Dim) == sizeof(oc_dim));

oc_type to_raw(const Type& type) {
  return {.element = static_cast<int32_t>(type.element),
          .container = static_cast<int32_t>(type.container),
          .key = static_cast<int32_t>(type.key),
          .optional = type.optional ? 1 : 0,
          .rank = type.shape ? std::ssize(*type.shape) : -1,
          .dims = type.shape ? reinterpret_cast<const oc_dim*>(type.shape->data()) : nullptr};
}

Type from_raw(const oc_type& type) {
  return {.element = static_cast<Element>(type.element),
          .shape = type.rank < 0 ? MaybeDims() : Dims(type.dims, type.dims + type.rank),
          .container = static_cast<Container>(type.container),
          .optional = type.optional != 0,
          .key = static_cast<Element>(type.key)};
}

std::vector<oc_value*> to_handles(const Values& values) {
  std::vector<oc_value*> handles;
  for (const Value value : values) {
    handles.push_back(value.handle());
  }
  return handles;
}

Values from_handles(oc_value* const* handles, size_t count) {
  Values values(handles, handles + count);
  return values;
}

Body to_body(oc_graph* graph) {
  const oc_graph_info found = info(&oc_host::graph_info, graph);
  return {graph, from_handles(found.inputs, found.input_count),
          from_handles(found.outputs, found.output_count)};
}

}  // namespace detail

Entries::Entries(std::initializer_list<Entries> parts) {
  for (const Entries& part : parts) {
    *this += part;
  }
}

Entries::Entries(const Entries& other) = default;
Entries::~Entries() = default;

Entries& Entries::operator+=(const Entries& other) {
  ops.insert(ops.end(), other.ops.begin(), other.ops.end());
  rewrites.insert(rewrites.end(), other.rewrites.begin(), other.rewrites.end());
  lowerings.insert(lowerings.end(), other.lowerings.begin(), other.lowerings.end());
  targets.insert(targets.end(), other.targets.begin(), other.targets.end());
  return *this;
}

Entries rewrite(const char* name, int64_t stage, const char* anchor, void (*apply)(Rewriter&)) {
  const auto trampoline = [](oc_session* session, oc_node* node, const void* data) {
    detail::guard(session, [&] {
      Rewriter rewriter(node);
      reinterpret_cast<void (*)(Rewriter&)>(const_cast<void*>(data))(rewriter);
    });
  };
  Entries entries;
  entries.rewrites.push_back(
      {sizeof(oc_rewrite), name, anchor, stage, reinterpret_cast<const void*>(apply), trampoline});
  return entries;
}

}  // namespace onnxconv::sdk
