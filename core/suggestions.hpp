// What a user may have meant by a name that is not there.
#pragma once

#include <set>
#include <string>

namespace onnxconv::core {

/// A space and a question with the names that hold the given one or differ little from it. It is
/// empty if there are none.
std::string suggest(const std::string& given, const std::set<std::string>& names);

}  // namespace onnxconv::core
