#include "sdk/driver/options/shared_options.hpp"

#include <algorithm>
#include <iostream>
#include <sstream>
#include <thread>

#include "core/error.hpp"
#include "core/option_checks.hpp"
#include "sdk/driver/runner/builder.hpp"
#include "sdk/driver/system/installation.hpp"
#include "sdk/driver/system/progress.hpp"

namespace onnxconv::driver {
namespace {

Words split(const std::string& text, char separator) {
  Words parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) {
    parts.push_back(part);
  }
  return parts;
}

// The values of an option that takes NAME=TEXT.
std::map<std::string, std::string> assignments(const Arguments& arguments, const char* option) {
  std::map<std::string, std::string> texts;
  for (const std::string& given : arguments.all(option)) {
    const size_t equals = given.rfind('=');
    if (equals == 0 || equals == std::string::npos) {
      throw UsageError(fmt::format("--{} takes NAME=..., not {:?}", option, given));
    }
    texts[given.substr(0, equals)] = given.substr(equals + 1);
  }
  return texts;
}

constexpr Option plugin_option{"plugin-option", "PLUGIN.KEY=VALUE", "give a plugin an option"};

// Unlike the name of an input, that of an option holds no `=`. Its value may.
std::map<std::string, std::string> plugin_options(const Arguments& arguments) {
  std::map<std::string, std::string> values;
  for (const std::string& given : arguments.all(plugin_option.name)) {
    const size_t equals = given.find('=');
    const std::string name = given.substr(0, equals);
    if (equals == std::string::npos || name.find('.') == std::string::npos || name.ends_with('.')) {
      throw UsageError(
          fmt::format("--plugin-option takes {}, not {:?}", plugin_option.value, given));
    }
    values[name] = given.substr(equals + 1);
  }
  return values;
}

}  // namespace

Listener standard_error() { return {std::cerr, print_warning}; }

OptionGroup conversion_group() {
  return {
      "Conversion",
      {{"name", "NAME", "name the files, the class and the CMake target"},
       {"dim", "NAME=N", "fix a named dim of the inputs: --dim batch=1"},
       {"shape", "INPUT=DIMS", "fix or name an input's dims: --shape image=1,3,h,w"},
       {"value", "INPUT=LIST", "make an input a constant: --value sr=16000"},
       {"as-input", "INPUT", "take an input that has a default from the caller"},
       {"from", "VALUE", "cut the model: make this value an input"},
       {"to", "VALUE", "cut the model: make this value an output"},
       {"state", "IN=OUT", "keep in a State what an output feeds back: --state 'past.*=present.*'"},
       {"weight-type", "TYPE", "store large weights as float16, bfloat16, int8 or int4"},
       {"device", "NAME", "run the model on cpu (the default) or vulkan"},
       {"no-fallback", nullptr, "fail if the device lacks a step, and do not run that on the CPU"},
       {"untie-dims", nullptr, "let input dims of the same name differ"},
       {"optimize,O", "LEVEL", "-O0 leaves out the rewrites, and keeps weights as they came"},
       {"disable-rewrite", "NAME", "leave out one of those that `onnxconv rewrites` lists"},
       {"trace-rewrites", nullptr, "print each that fired or gave up, to standard error"},
       {"check-shapes", nullptr, "make the code compare inferred shapes with the real ones"},
       {"dump-ir", nullptr, "print the graph after each phase, to standard error"}}};
}

core::Options conversion_options(const Arguments& arguments, const Listener& listener) {
  core::Options options;
  options.name = arguments.text("name", "");
  for (const auto& [name, size] : assignments(arguments, "dim")) {
    options.dims[name] = parse_number<int64_t>("dim", size, 0);
  }
  for (const auto& [name, dims] : assignments(arguments, "shape")) {
    options.shapes[name] = split(dims, ',');
  }
  for (const auto& [name, elements] : assignments(arguments, "value")) {
    options.values[name] = split(elements, ',');
  }
  options.as_inputs = arguments.all("as-input");
  options.from = arguments.all("from");
  options.to = arguments.all("to");
  for (const std::string& given : arguments.all("state")) {
    const size_t equals = given.find('=');
    if (equals == 0 || equals == std::string::npos || equals + 1 == given.size()) {
      throw UsageError(fmt::format("--state takes IN=OUT, not {:?}", given));
    }
    options.state.emplace_back(given.substr(0, equals), given.substr(equals + 1));
  }
  options.device = arguments.text("device", options.device);
  options.fallback = !arguments.has("no-fallback");
  options.untie_dims = arguments.has("untie-dims");
  options.rewrite = arguments.integer("optimize", 1, 0) > 0;
  options.disabled_rewrites = arguments.all("disable-rewrite");
  options.plugin_options = plugin_options(arguments);
  if (arguments.has("weight-type")) {
    if (!options.rewrite) throw UsageError("--weight-type is a rewrite, which -O0 leaves out");
    options.plugin_options["weight_type.type"] =
        arguments.choice("weight-type", {"float16", "bfloat16", "int8", "int4"});
  }
  options.check_shapes = arguments.has("check-shapes");
  if (arguments.has("dump-ir")) options.dump = &listener.log;
  if (arguments.has("trace-rewrites")) options.trace = &listener.log;
  options.warn = listener.warn;
  return options;
}

OptionGroup plugin_group() {
  return {"Plugins",
          {{"plugins", "DIR", "load the plugins in DIR too, after ONNXCONV_PLUGIN_PATH's"},
           {"no-default-plugins", nullptr, "leave out the built-in plugins"},
           plugin_option}};
}

OptionGroup case_group() {
  OptionGroup group = conversion_group();
  group.options.push_back(plugin_option);
  return group;
}

core::Registry load_plugins(const Arguments& arguments, const Listener& listener) {
  core::Registry registry;
  if (!arguments.has("no-default-plugins")) {
    registry.load_folder(own_prefix() / "lib/onnxconv/plugins", true);
  }
  for (const std::string& folder :
       split(environment("ONNXCONV_PLUGIN_PATH"), ':') + arguments.all("plugins")) {
    if (folder.empty()) continue;
    const size_t before = registry.plugins().size();
    registry.load_folder(folder, false);
    if (registry.plugins().size() == before) listener.warn("there is no plugin in " + folder);
  }
  std::ranges::for_each(registry.warnings(), listener.warn);
  try {
    core::check_against_plugins(conversion_options(arguments, listener), registry);
  } catch (const core::ModelError& error) {
    throw UsageError(error.what());
  }
  return registry;
}

OptionGroup execution_group() {
  return {"Building and running",
          {{"threads", "N", "run the model on N threads (default: 1)"},
           {"march", "ARCH", "compile for this processor (default: native)"},
           {"jobs,j", "N", "run N compilers at a time (default: one for each core)"}}};
}

BuildSettings build_settings(const Arguments& arguments) {
  const int cores = std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
  return {.march = arguments.text("march", "native"), .jobs = arguments.integer("jobs", cores, 1)};
}

int thread_count(const Arguments& arguments) { return arguments.integer("threads", 1, 1); }

}  // namespace onnxconv::driver
