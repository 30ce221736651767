// The options that several commands have, and what they mean.
#pragma once

#include "core/host/registry.hpp"
#include "core/options.hpp"
#include "sdk/driver/options/arguments.hpp"

namespace onnxconv::driver {

struct BuildSettings;

/// Where a conversion's remarks go.
struct Listener {
  /// For --dump-ir and --trace-rewrites.
  std::ostream& log;
  core::Warn warn;
};
Listener standard_error();

OptionGroup conversion_group();
core::Options conversion_options(const Arguments& arguments,
                                 const Listener& listener = standard_error());

OptionGroup plugin_group();
/// Also checks the options that name what the plugins must have.
core::Registry load_plugins(const Arguments& arguments,
                            const Listener& listener = standard_error());

/// All that `conversion_options` reads, and so all that a test case may set for itself.
OptionGroup case_group();

OptionGroup execution_group();
BuildSettings build_settings(const Arguments& arguments);
int thread_count(const Arguments& arguments);

}  // namespace onnxconv::driver
