// Turns ops and rewrites written in C++ into the tables of the C interface.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string_view>
#include <vector>

#include "onnxconv/sdk/emitter.hpp"
#include "onnxconv/sdk/folding.hpp"
#include "onnxconv/sdk/inference.hpp"
#include "onnxconv/sdk/rewriter.hpp"

namespace onnxconv::sdk {

/// The opsets, of its domain, in which an op has the form that a struct implements.
struct Opsets {
  int64_t first;
  int64_t last;
};
constexpr Opsets since(int64_t first) { return {first, INT64_MAX}; }
constexpr Opsets between(int64_t first, int64_t last) { return {first, last}; }

/// What a plugin registers. One with several source files has each return one, and adds them up.
struct Entries {
  std::vector<oc_op> ops;
  std::vector<oc_rewrite> rewrites;
  std::vector<std::shared_ptr<const oc_lowering>> lowerings;
  std::vector<std::shared_ptr<const oc_target>> targets;

  Entries() = default;
  Entries(std::initializer_list<Entries> parts);
  Entries(const Entries& other);
  Entries& operator=(const Entries&) = delete;
  ~Entries();
  Entries& operator+=(const Entries& other);
};

namespace detail {

// Runs `body(argument)` with `session` as the current one, and reports what it throws to the host.
void guard(oc_session* session, void (*body)(const void*), const void* argument) noexcept;

template <class Body>
void guard(oc_session* session, const Body& body) noexcept {
  guard(session, [](const void* erased) { (*static_cast<const Body*>(erased))(); }, &body);
}

template <class Op, class Subject, auto Function>
void forward(oc_session* session, oc_node* handle, const void* config) {
  guard(session, [&] {
    Subject subject(handle);
    Function(*static_cast<const typename Op::Config*>(config), subject);
  });
}

void set_expression(const Code& expression);
Entries single(const oc_op& op);
const oc_plugin* describe(const oc_host* host, const char* name, const Entries& entries);

template <class Op>
void* extract_config(oc_session* session, oc_node* node, [[maybe_unused]] const void* data) {
  using Config = typename Op::Config;
  Config* config = nullptr;
  guard(session, [&] { config = new Config(Op::extract_config(Node(node))); });
  return config;
}

template <class Op>
void expression(const typename Op::Config& config, const Node& node) {
  set_expression(Op::expression(config, node));
}

template <class Op>
oc_dim flops(oc_session* session, oc_node* node, const void* config) {
  Dim count;
  guard(session,
        [&] { count = Op::flops(*static_cast<const typename Op::Config*>(config), Node(node)); });
  return count.raw();
}

template <class Op>
uint64_t node_traits(oc_session* session, oc_node* node, const void* config) {
  uint64_t traits = 0;
  guard(session,
        [&] { traits = Op::traits(*static_cast<const typename Op::Config*>(config), Node(node)); });
  return traits;
}

}  // namespace detail

/// A base for an op that has no attributes.
struct NoConfig {
  struct Config {};
  static Config extract_config([[maybe_unused]] const Node& node) { return {}; }
};

/// Registers the struct `Op` as "Name" or "DOMAIN::Name". The name must outlive the plugin. Op has
///   struct Config;
///   static Config extract_config(const Node&);
///   static void infer_types(const Config&, Inference&);
///   static void emit(const Config&, Emitter&);
/// and may have
///   static void fold(const Config&, Folding&);
///   static Code expression(const Config&, const Node&);  // see Expression; may be empty
///   static Dim flops(const Config&, const Node&);        // for `bench --profile`
///   static uint64_t traits(const Config&, const Node&);  // those that depend on the node
template <class Op>
Entries op(const char* name, Opsets opsets, uint64_t traits = 0) {
  oc_op entry{};
  entry.size = sizeof(entry);
  entry.op = name;
  entry.first_opset = opsets.first;
  entry.last_opset = opsets.last;
  entry.traits = traits;
  entry.extract_config = detail::extract_config<Op>;
  entry.destroy_config = [](void* config) { delete static_cast<typename Op::Config*>(config); };
  entry.infer_types = detail::forward<Op, Inference, &Op::infer_types>;
  if constexpr (requires { &Op::emit; }) entry.emit = detail::forward<Op, Emitter, &Op::emit>;
  if constexpr (requires { &Op::fold; }) entry.fold = detail::forward<Op, Folding, &Op::fold>;
  if constexpr (requires { &Op::expression; }) {
    entry.expression = detail::forward<Op, Node, &detail::expression<Op>>;
  }
  if constexpr (requires { &Op::flops; }) entry.flops = detail::flops<Op>;
  if constexpr (requires { &Op::traits; }) entry.node_traits = detail::node_traits<Op>;
  return detail::single(entry);
}

/// For a rewrite that is tried on every node.
inline constexpr const char* any_op = "";

/// Registers a rewrite that is tried on each node of the op `anchor`.
Entries rewrite(const char* name, int64_t stage, const char* anchor, void (*apply)(Rewriter&));

}  // namespace onnxconv::sdk

/// Defines the library's entry point, from its name and any number of Entries.
#define ONNXCONV_PLUGIN(name, ...)                                   \
  extern "C" const oc_plugin* onnxconv_plugin(const oc_host* host) { \
    static const onnxconv::sdk::Entries entries{__VA_ARGS__};        \
    return onnxconv::sdk::detail::describe(host, name, entries);     \
  }                                                                  \
  static_assert(true)
