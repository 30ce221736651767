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
/// Also if it is made of the op, as `Add_12_output` is.
bool has_made_up_name(const Value& value);
/// A module path or a dotted name as words, each number joined to the list that it counts in:
/// `encoder.layer.0.LayerNorm` is {"encoder", "layer0", "layer_norm"}.
Words to_words(const std::vector<std::string>& path);

/// Whether a module is an entry of a list, as `layer.0` is.
bool is_numbered(const std::string& module);
/// The words for the part of a path that lies inside a module. A bare number there follows the
/// module's own name, or `block` if that `is_shared` by modules of many names.
Words words_inside(const std::vector<std::string>& path, const std::vector<std::string>& module,
                   bool is_shared);
/// `layer` for `layer1_0`.
std::string without_numbers(const std::string& word);
std::string plural(const std::string& word);

/// Counts from 1 through the names that appear more than once.
void number_repeats(std::vector<std::string>& names);

/// For each path, as few of its last words as tell it from the other paths, but at least `fewest`.
/// With `keep_numbered`, the words that end in a digit stay in any case.
std::vector<std::string> short_names(const std::vector<Words>& paths, size_t fewest,
                                     bool keep_numbered);

/// Shortens the nodes' paths by the modules that they all lie in, such as an exporter's wrapper.
void drop_common_modules(const Graph& graph);
/// Names each output with a made-up name as the model's interface does.
void name_outputs(Model& model);
/// Names each weight with a made-up name after the first step that uses it.
void name_weights(const Graph& graph);

}  // namespace onnxconv::core
