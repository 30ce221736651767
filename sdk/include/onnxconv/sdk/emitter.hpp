// What emit works with.
#pragma once

#include <string_view>

#include "onnxconv/sdk/code.hpp"
#include "onnxconv/sdk/node.hpp"

namespace onnxconv::sdk {

/// Includes a kernel header of this plugin or of the SDK, in emit or in expression. Without any
/// call, the plugin NAME gets NAME.hpp. What a header includes, and its .cpp, come along.
void include_kernel(std::string_view file);

/// The node whose code is wanted. The host names the variables, and moves each at its last use.
class Emitter : public Node {
 public:
  using Node::Node;

  /// Writes `auto output = kernel(ctx, arguments...);`, which is all that most ops need.
  template <class... Arguments>
  void call(const Code& kernel, const Arguments&... arguments) {
    define(output(), sdk::call(kernel, "ctx", arguments...));
  }

  /// The same for a kernel that returns a tuple or an array of `count` results.
  template <class... Arguments>
  void call_tuple(size_t count, const Code& kernel, const Arguments&... arguments) {
    Values results = outputs();
    results.resize(count);
    define(results, sdk::call(kernel, "ctx", arguments...));
  }

  /// Declares the variable of an output, or of a body's input.
  void define(Value value, const Code& expression);
  /// Unpacks a tuple. An absent value skips its entry.
  void define(const Values& values, const Code& expression);

  // The rest is for control flow.

  /// Declares a value's variable, empty, for `assign` to set.
  void declare(Value value);
  void assign(Value declared, const Code& expression);
  /// A name that nothing else has, for the plugin to declare.
  Code new_variable(std::string_view name);
  void line(const Code& statement);
  /// Writes `head {`, `} head {` and `}`. Inside a loop, nothing from outside it is moved.
  void open(const Code& head);
  void open_loop(const Code& head);
  void reopen(const Code& head);
  void close();

  /// The graph in an attribute, as it was last inferred.
  Body body(std::string_view attribute) const;
  /// Writes a body's steps. Define its inputs before, and use its outputs after.
  void write(const Body& body);
};

}  // namespace onnxconv::sdk
