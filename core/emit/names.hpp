// Short and telling names for steps and weights, from the modules and names in a model.
#pragma once

#include <string>
#include <vector>

#include "core/identifiers.hpp"
#include "core/ir/graph.hpp"

namespace onnxconv::core {

using Words = std::vector<std::string>;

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

}  // namespace onnxconv::core
