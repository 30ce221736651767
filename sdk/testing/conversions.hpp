// What tests learn about a model without compiling it.
#pragma once

#include <string>
#include <vector>

#include "sdk/testing/subject.hpp"

namespace onnxconv::testing {

struct Conversion {
  /// The model's header and source, with each line break and its indentation as one space.
  std::string code;
  /// The message, if the model was refused.
  std::string refusal;
};

/// Both throw if the model's text is wrong or the command crashes.
const Conversion& convert(const Subject& subject);
std::vector<std::string> infer_outputs(const Subject& subject);

}  // namespace onnxconv::testing
