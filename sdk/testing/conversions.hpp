// What tests learn about a model without compiling it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sdk/testing/subject.hpp"

namespace onnxconv::testing {

struct Conversion {
  std::string header{};
  std::string source{};
  /// The message, if the model was refused.
  std::string refusal{};

  /// Looks in the header and the source, where a line break and its indentation count as a space.
  bool contains(std::string_view code) const;
};

/// Both throw if the model's text is wrong or the command crashes.
const Conversion& convert(const Subject& subject);
std::vector<std::string> infer_outputs(const Subject& subject);

}  // namespace onnxconv::testing
