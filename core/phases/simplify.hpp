// Removes repeated and unused work, and runs the rewrites that plugins register.
#pragma once

#include <set>

#include "core/phases/infer.hpp"

namespace onnxconv::core {

/// Merges nodes that compute the same, and removes those that nothing needs.
void remove_redundancy(Model& model);

/// Merges the equal constants that were made from one weight, as by the two branches of an If.
void merge_derived_constants(Model& model);

/// Runs each stage of rewrites until it changes nothing. Gives the plugins that changed something.
std::set<const Plugin*> run_rewrites(Model& model, Inferrer& inferrer);

}  // namespace onnxconv::core
