// Which steps run on the model's device, and the copies between that and the host.
#pragma once

#include <string>
#include <vector>

#include "core/ir/graph.hpp"
#include "core/options.hpp"

namespace onnxconv::core {

class Inferrer;

struct Placement {
  size_t device_steps = 0;
  /// The nodes that stay on the host only because no lowering serves them.
  std::vector<const Node*> fallbacks;
};

/// Sets the `lowering` of each node of a scheduled model that has a target. What depends on sizes
/// alone, or decides a size or a branch, stays on the host.
Placement place_nodes(Model& model);

/// Gives each value of a placed model its device, and each reader a copy where it needs one.
void insert_copies(Model& model, Inferrer& inferrer);

/// Warns of the fallbacks, or refuses them if the options allow none. Gives a line for each.
std::vector<std::string> report_fallbacks(const Placement& placement, const Options& options);

/// Whether the model's device can hold a value of this type.
bool fits_device(const Model& model, const Type& type);

/// Whether a placed node wants that input on the device.
bool is_read_on_device(const Value::Use& use);

}  // namespace onnxconv::core
