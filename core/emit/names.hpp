// C++ identifiers from the names in a model.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/ir/graph.hpp"

namespace onnxconv::core {

using Words = std::vector<std::string>;

bool is_identifier(std::string_view text);
/// ASCII letters and digits in lower case, with single underscores between the words. It may be
/// empty, or start with a digit.
std::string snake_case(std::string_view text);
std::string pascal_case(std::string_view text);

/// Whether an exporter made the name up, as it did `onnx::MatMul_808` and `val_12`.
bool is_made_up(const std::string& name);
/// A module path or a dotted name as words, each number joined to the list that it counts in:
/// `encoder.layer.0.LayerNorm` is {"encoder", "layer0", "layer_norm"}.
Words to_words(const std::vector<std::string>& path);

/// For each path, as few of its last words as tell it from the other paths, but at least `fewest`.
/// With `keep_numbered`, the words that end in a digit stay in any case.
std::vector<std::string> short_names(const std::vector<Words>& paths, size_t fewest,
                                     bool keep_numbered);

/// Shortens the nodes' paths by the modules that they all lie in, such as an exporter's wrapper.
void drop_common_modules(const Graph& graph);
/// Names each weight with a made-up name after the first step that uses it.
void name_weights(const Graph& graph);

/// The identifiers of one scope. It never gives a keyword or a macro of the standard library.
class Identifiers {
 public:
  Identifiers() = default;
  /// A scope that hides nothing of `outer`, which must outlive it.
  explicit Identifiers(const Identifiers* outer) : outer_(outer) {}

  void reserve(std::string name) { taken_.insert(std::move(name)); }
  /// Keeps free whatever a piece of code refers to.
  void reserve_identifiers(std::string_view code);
  bool is_free(const std::string& name) const;
  /// A new identifier that is like `wanted`.
  std::string take(std::string_view wanted);

 private:
  const Identifiers* outer_ = nullptr;
  std::set<std::string> taken_;
  std::map<std::string, int> numbers_;
};

}  // namespace onnxconv::core
