// The options that several commands have, and what they mean.
#pragma once

#include "core/host/registry.hpp"
#include "core/options.hpp"
#include "sdk/driver/options/arguments.hpp"

namespace onnxconv::driver {

struct BuildSettings;

OptionGroup conversion_group();
core::Options conversion_options(const Arguments& arguments);

OptionGroup plugin_group();
core::Registry load_plugins(const Arguments& arguments);

OptionGroup execution_group();
BuildSettings build_settings(const Arguments& arguments);
int thread_count(const Arguments& arguments);

}  // namespace onnxconv::driver
