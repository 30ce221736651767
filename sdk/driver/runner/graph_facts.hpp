// What an inferred graph tells about how to test it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/ir/graph.hpp"

namespace onnxconv::driver {

struct InputFacts {
  /// The name of each dim, or nothing.
  std::vector<std::string> dim_names{};
  /// The size of the smallest table that the input's elements index, or 0.
  int64_t table_size = 0;
};

std::vector<InputFacts> input_facts(const core::Model& model);

/// For each output, a random node that it depends on, or nothing.
std::vector<std::string> random_sources(const core::Model& model);

}  // namespace onnxconv::driver
