// What a model's file says about itself, as JSON.
#pragma once

#include <boost/json.hpp>

#include "core/convert.hpp"

namespace onnxconv::apps {

/// The metadata_props.
boost::json::object metadata_of(const core::Model& model);

/// The `files` that the conversion reads, the `shapes` that the inputs and outputs are declared
/// with, and the producer and the like as `model`.
boost::json::object describe_file(const core::Conversion& conversion,
                                  const core::Registry& registry);

}  // namespace onnxconv::apps
