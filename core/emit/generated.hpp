// What a conversion gives.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/ir/graph.hpp"

namespace onnxconv::core {

/// The text of runtime and kernel files, by their paths.
using Library = std::map<std::string, std::string_view>;

/// An input or an output of `forward`.
struct Port {
  std::string name;        // in the model
  std::string identifier;  // of the parameter, or of the field of Outputs
  Type type;
  /// The C++ type: View<T> for an input tensor and Tensor<T> for an output one, Sequence<T>,
  /// Map<K, T> or MapSequence<K, T>, or std::optional of a View, a Sequence or a Map.
  std::string spelled;
  /// If it is a part of the State, and so neither a parameter nor a result, its path there.
  std::string member{};
  /// Of such an output: the empty shape that the model gives where the member stays as it is.
  std::string empty_shape{};
};

/// Those that are no part of the State.
std::vector<Port> plain_ports(std::vector<Port> ports);

struct Generated {
  /// Of the files and the CMake target.
  std::string name;
  /// The namespace of all that the model defines: onnxconv::models, or one inside it.
  std::string scope;
  /// `forward` returns its only plain output, or a struct of them.
  std::string class_name;
  std::vector<Port> inputs;
  std::vector<Port> outputs;

  /// The device that it runs on, or nothing for the CPU. The members of its State may lie there.
  std::string device;
  /// How many steps of a call run there, and a line for each that falls back on the CPU.
  size_t device_steps = 0;
  std::vector<std::string> fallbacks;

  /// NAME.hpp and NAME.cpp.
  std::string header;
  std::string source;
  std::string cmake;
  /// The other files of this model, by their names: NAME_weights.hpp, say.
  std::map<std::string, std::string> companions;
  /// The runtime and the kernels that the model uses.
  Library library;
  /// The target of each CMake package that a kernel names: `// onnxconv-package: re2 re2::re2`.
  std::map<std::string, std::string> packages;
  /// NAME.safetensors, in pieces.
  std::vector<std::string_view> weights;
  std::shared_ptr<const void> weights_storage;

  bool has_state() const { return plain_ports(inputs).size() < inputs.size(); }
};

/// The folder's text files, by their paths. Each outside onnxconv/ has `generated_by` in its first
/// line, or it would never be removed when it is stale.
std::map<std::string, std::string_view> source_files(const Generated& generated);

}  // namespace onnxconv::core
