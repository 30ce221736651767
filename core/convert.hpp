// The phases, in order: from a model's file to the files of its generated folder.
#pragma once

#include <filesystem>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "core/emit/generated.hpp"
#include "core/host/plugin_options.hpp"
#include "core/host/registry.hpp"
#include "core/import/model_file.hpp"
#include "core/ir/graph.hpp"
#include "core/options.hpp"
#include "core/phases/rewrite_log.hpp"

namespace onnxconv::core {

class Importer;
class Inferrer;

/// One model on its way through the phases. Each step throws ModelError for what it refuses.
class Conversion {
 public:
  /// Imports the model and infers its types.
  Conversion(const ModelFile& file, Options options, const Registry& registry);
  Conversion(const Conversion&) = delete;
  Conversion& operator=(const Conversion&) = delete;
  ~Conversion();

  /// What stands in the way of generating code, a line for each. Values that depend on a failed
  /// node have no type.
  const std::vector<std::string>& problems() const { return problems_; }
  const Model& model() const { return model_; }
  /// What the file has besides.
  const Importer& importer() const { return *importer_; }
  /// The model's file, and those of its external data that were read.
  std::vector<std::filesystem::path> files() const;

  /// Runs the other phases, once. The result may point into this object.
  Generated generate();
  /// What the rewrites changed in `generate`, in order.
  const std::vector<Firing>& firings() const { return firings_; }

 private:
  void dump(const char* phase);

  std::filesystem::path file_;
  Options options_;
  PluginOptions plugin_options_{options_.plugin_options};
  const Registry& registry_;
  Model model_;
  std::unique_ptr<Importer> importer_;
  std::unique_ptr<Inferrer> inferrer_;
  std::vector<std::string> problems_;
  std::vector<Firing> firings_;
  std::string last_dump_;
};

}  // namespace onnxconv::core
