#include "sdk/driver/runner/isolation.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <boost/describe/class.hpp>
#include <boost/describe/enum.hpp>
#include <boost/json.hpp>
#include <csignal>

#include "core/files.hpp"
#include "sdk/driver/system/process.hpp"

// The child hands its results over as JSON.
namespace onnxconv::core {
BOOST_DESCRIBE_STRUCT(Dim, (), (constant, expression))
BOOST_DESCRIBE_STRUCT(Type, (), (element, shape, container, optional, key, device))
BOOST_DESCRIBE_STRUCT(Port, (), (name, identifier, type, spelled, member, empty_shape))
BOOST_DESCRIBE_ENUM(DroppedInput::Reason, has_default, fixed, cut_off)
}  // namespace onnxconv::core

namespace onnxconv::harness {
BOOST_DESCRIBE_STRUCT(Array, (), (element, dims, bytes, strings))
}

namespace onnxconv::driver {

BOOST_DESCRIBE_STRUCT(InputFacts, (), (dim_names, table_size))
BOOST_DESCRIBE_STRUCT(UntakenInput, (), (name, reason, file, value))
BOOST_DESCRIBE_STRUCT(Converted, (),
                      (name, class_name, inputs, outputs, input_files, untaken_inputs,
                       declared_outputs, inner_values, input_facts, random_sources, code, sources,
                       libraries, weights, device, device_steps, fallbacks, shaders))
BOOST_DESCRIBE_STRUCT(Attempt, (), (model, failure, crashed))

namespace {

namespace fs = std::filesystem;
namespace json = boost::json;

fs::path result_file(const fs::path& folder, size_t index) {
  return folder / fmt::format("{}.json", index);
}

void save(const fs::path& file, const Attempt& attempt) {
  const fs::path partial = fs::path(file).replace_extension("partial");
  core::write_file(partial, json::serialize(json::value_from(attempt)));
  fs::rename(partial, file);
}

Attempt load(const fs::path& file) {
  json::parse_options options;
  options.allow_invalid_utf8 = true;  // a model's names are any bytes
  return value_to<Attempt>(json::parse(core::map_file(file).bytes, {}, options));
}

uintmax_t weight_bytes(const Attempt& attempt) {
  return attempt.failure.empty() ? fs::file_size(attempt.model.weights) : 0;
}

}  // namespace

std::vector<Attempt> convert_apart(
    size_t count, const fs::path& folder, int seconds,
    const std::function<Converted(size_t, const fs::path&)>& convert) {
  std::vector<Attempt> attempts;
  uintmax_t bytes = 0;
  const auto is_wanted = [&](size_t i) { return i < count && bytes < 200'000'000; };
  // One child takes as many as it survives, since its first conversion sets up ONNX's schemas.
  const auto convert_the_rest = [&] {
    for (size_t i = attempts.size(); is_wanted(i); ++i) {
      alarm(static_cast<unsigned>(seconds));
      Attempt attempt;
      try {
        attempt.model = convert(i, folder / fmt::format("{}.safetensors", i));
      } catch (const std::exception& error) {
        attempt.failure = error.what();
      }
      bytes += weight_bytes(attempt);
      save(result_file(folder, i), attempt);
    }
  };
  while (is_wanted(attempts.size())) {
    const Finished finished = run_in_child(convert_the_rest);
    while (fs::exists(result_file(folder, attempts.size()))) {
      bytes += weight_bytes(attempts.emplace_back(load(result_file(folder, attempts.size()))));
    }
    if (!is_wanted(attempts.size())) break;
    attempts.push_back({.failure = finished.signal == SIGALRM
                                       ? fmt::format("the conversion took over {} s", seconds)
                                       : "the conversion died: " + finished.describe(),
                        .crashed = true});
  }
  return attempts;
}

}  // namespace onnxconv::driver
