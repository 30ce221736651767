// What a conversion read, in the form that Make, Ninja and CMake take from compilers.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace onnxconv::core {

/// One rule. Refuses a path that Make would take for more than a path.
std::string print_depfile(const std::filesystem::path& target,
                          const std::vector<std::filesystem::path>& prerequisites);

}  // namespace onnxconv::core
