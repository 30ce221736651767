// The main graph as a model's file has it, and parts of it as models of their own.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "core/host/registry.hpp"
#include "core/options.hpp"
#include "sdk/driver/data/value_files.hpp"

namespace onnx {
class ModelProto;
class NodeProto;
}  // namespace onnx

namespace onnxconv::driver {

using Names = std::vector<std::string>;
using NameSet = std::set<std::string>;

struct SourceNode {
  const onnx::NodeProto* proto;
  /// Its own, or else that of its first output.
  std::string name;
  /// `node "name" (Op, opset 17)`.
  std::string description;
  /// Those that its bodies read too.
  Names inputs;
  Names outputs;
};

/// The nodes that compute some values, each after those that it reads from.
struct Part {
  std::vector<const SourceNode*> nodes;
  /// What they read from outside, initializers aside.
  Names inputs;
  Names outputs;
};

/// What a part needs in order to stand alone.
struct Surroundings {
  /// Of each input, and of any outputs. Equal dynamic dims get one name.
  std::map<std::string, core::Type> types{};
  /// The inputs that become initializers instead.
  Values constants{};
  /// Whether external data moves into the file, so that it may lie anywhere.
  bool self_contained = true;
  /// Changes the model before it is written.
  std::function<void(onnx::ModelProto&)> edit{};
};

class SourceGraph {
 public:
  /// `inputs` and `outputs` are those of the converted model, so they follow --from and --to.
  SourceGraph(std::filesystem::path file, const Names& inputs, const Names& outputs,
              const core::Options& options, const core::Registry& registry);

  const std::filesystem::path& file() const { return file_; }
  /// The nodes behind `outputs`, back to the model's inputs or to the other values in `given`.
  Part part(const Names& outputs, const NameSet& given = {}) const;
  /// Whether a value depends on no input.
  bool is_constant(const std::string& value) const { return !variables_.contains(value); }

  void write(const Part& part, const Surroundings& surroundings,
             const std::filesystem::path& file) const;

 private:
  void fix_inputs(const core::Options& options, const core::Registry& registry);

  std::filesystem::path file_;
  std::shared_ptr<onnx::ModelProto> model_;
  NameSet inputs_;
  NameSet variables_;
  std::vector<SourceNode> nodes_;
  std::map<std::string, size_t> producers_;
};

}  // namespace onnxconv::driver
