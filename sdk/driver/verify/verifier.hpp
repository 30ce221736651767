// Takes many cases through conversion, compilation, execution and comparison.
#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "sdk/driver/verify/case.hpp"

namespace onnxconv::driver {

/// Reports on each model, in order, as the verdicts come in. If the only model fails, that is then
/// traced to a node.
std::optional<Finding> verify_cases(const std::vector<std::filesystem::path>& files,
                                    const core::Registry& registry, const VerifySettings& settings,
                                    const std::function<void(const CaseVerdict&)>& report);

}  // namespace onnxconv::driver
