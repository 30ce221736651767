// Removes repeated and unused work, and runs the rewrites that plugins register.
#pragma once

#include <vector>

#include "core/phases/infer.hpp"
#include "core/phases/rewrite_log.hpp"

namespace onnxconv::core {

/// Merges nodes that compute the same, and removes those that nothing needs.
void remove_redundancy(Model& model);

/// Merges the equal constants that were made from one weight, as by the two branches of an If.
void merge_derived_constants(Model& model);

/// Runs each stage of rewrites until it changes nothing. Gives the changes, in order.
std::vector<Firing> run_rewrites(Model& model, Inferrer& inferrer, const Options& options);

}  // namespace onnxconv::core
