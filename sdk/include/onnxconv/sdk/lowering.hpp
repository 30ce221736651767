// How an op runs on a device other than the CPU. docs/devices.md is the guide.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "onnxconv/devices.h"
#include "onnxconv/sdk/registration.hpp"

namespace onnxconv::sdk {

/// Every other input and output of a lowered node is a tensor on the device, even a constant.
struct Lowering {
  /// The inputs that the kernel reads on the host: all that go through `int_list` or `item`.
  std::vector<size_t> host_inputs{};
  std::vector<size_t> host_outputs{};
  /// Whether it serves a node. It is asked before stage::pack and after stage::store, and only if
  /// the device can hold the node's tensors. By default it serves all.
  bool (*supports)(const Node&) = nullptr;
  /// By default the op's own emit, whose call then finds the device's overload of the kernel.
  /// In either, the kernel file FILE stands for DEVICE_FILE if there is one.
  void (*emit)(Emitter&) = nullptr;
};

/// Registers how `op`, or `any_op`, runs on a device. The names must outlive the plugin. Of several
/// for one op, the last that supports a node counts.
Entries lowering(const char* device, const char* op, const Lowering& how = {});

/// Registers a device.
Entries target(const oc_target& description);

/// For `supports`: whether each float input and output is float32, and the first output is a float.
bool computes_in_float32(const Node& node);

/// The device that the model is converted for, or nothing for the CPU.
std::string target_device();
/// In a rewrite of stage::pack or later: whether a node that was there before is placed on it.
bool is_on_device(const Node& node);

/// In emit: adds a shader that was made for this model, and gives the code that names it. Equal
/// texts are one shader. `name` is a hint.
Code add_shader(std::string_view name, std::string_view text);

/// The text of a kernel file, or nothing.
std::string kernel_text(std::string_view file);

struct Expression;
/// A formula as C++, one piece for each of its ops, and the result last. In those, $K is an operand
/// and @K the result of piece K.
std::vector<std::string> formula_steps(const Expression& expression);

}  // namespace onnxconv::sdk
