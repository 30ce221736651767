#include "sdk/driver/quantize/quantize.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/json.hpp>

#include "apps/archives.hpp"
#include "apps/commands/commands.hpp"
#include "core/error.hpp"
#include "core/ir/printer.hpp"
#include "core/output/staging.hpp"
#include "sdk/driver/options/shared_options.hpp"
#include "sdk/driver/system/supervisor.hpp"

namespace onnxconv::apps {
namespace {

namespace fs = std::filesystem;
namespace json = boost::json;
using quantize::Form;
using quantize::Result;

json::value to_json(std::optional<double> number) {
  return number ? json::value(*number) : nullptr;
}

void print_json(const Result& result, const fs::path& file, double tolerance) {
  const auto figures = [](Result::Figures side) {
    return json::object{{"bytes", side.bytes}, {"ms", side.milliseconds}};
  };
  json::array outputs;
  for (const Result::Output& output : result.outputs) {
    outputs.push_back(json::object{{"name", output.name},
                                   {"error", to_json(output.error)},
                                   {"agreement", to_json(output.agreement)}});
  }
  json::array layers;
  for (const Result::Layer& layer : result.layers) {
    json::object row{{"name", layer.name},
                     {"form", quantize::form_names[static_cast<size_t>(layer.form)]}};
    if (!layer.reason.empty()) row["reason"] = layer.reason;
    layers.push_back(row);
  }
  fmt::print("{}\n",
             json::serialize(json::object{{"file", file.string()},
                                          {"tolerance", tolerance},
                                          {"before", figures(result.before)},
                                          {"after", figures(result.after)},
                                          {"calibration_samples", result.calibration_samples},
                                          {"held_out_samples", result.held_out_samples},
                                          {"outputs", outputs},
                                          {"layers", layers}}));
}

// The worst first. A decoder has dozens.
void print_outputs(std::vector<Result::Output> outputs) {
  constexpr size_t most_listed = 8;
  std::ranges::stable_sort(outputs, std::greater(), &Result::Output::error);
  for (size_t i = 0; i < std::min(outputs.size(), most_listed); ++i) {
    const auto& [name, error, agreement] = outputs[i];
    std::vector<std::string> parts;
    if (error) parts.push_back(fmt::format("error {:.2g}", *error));
    if (agreement) {
      parts.push_back(fmt::format("{} in {:.1f}%", error ? "the largest class agrees" : "equal",
                                  100 * *agreement));
    }
    fmt::print("output   {}: {}\n", core::quote(name), fmt::join(parts, ", "));
  }
  if (outputs.size() > most_listed) {
    fmt::print("         and {} more, with less error\n", outputs.size() - most_listed);
  }
}

void print_text(const Result& result, const fs::path& file) {
  const auto megabytes = [](Result::Figures side) { return static_cast<double>(side.bytes) / 1e6; };
  const auto& [before, after] = std::pair(result.before, result.after);
  fmt::print("wrote    {}\n", file.string());
  fmt::print("size     {:.4g} MB, from {:.4g} MB ({:.0f}%)\n", megabytes(after), megabytes(before),
             100 * megabytes(after) / megabytes(before));
  fmt::print("time     {:.3g} ms, from {:.3g} ms ({:.2f} times as fast)\n", after.milliseconds,
             before.milliseconds, before.milliseconds / after.milliseconds);
  fmt::print("samples  {} calibrated, and {} were held out to measure the outputs\n",
             result.calibration_samples, result.held_out_samples);
  print_outputs(result.outputs);
  std::vector<std::string> counts;
  for (size_t form = quantize::form_names.size(); form-- > 0;) {
    const auto count =
        std::ranges::count(result.layers, static_cast<Form>(form), &Result::Layer::form);
    if (count > 0) counts.push_back(fmt::format("{} {}", count, quantize::form_names[form]));
  }
  fmt::print("layers   {}\n", fmt::join(counts, ", "));
  for (const Result::Layer& layer : result.layers) {
    if (!layer.reason.empty())
      fmt::print("wide     {}: {}\n", core::quote(layer.name), layer.reason);
  }
}

// Before the minutes of work.
void check_destination(const fs::path& file) {
  if (!core::has_extension(file, ".onnx") || fs::is_directory(file)) {
    throw UsageError(fmt::format("-o takes a file that ends in .onnx, not {:?}", file.string()));
  }
  const core::Staging writable({fs::absolute(file).parent_path()});
}

int run(const Arguments& arguments) {
  const fs::path file = arguments.required("output");
  quantize::Settings settings{
      .model = arguments.operand("MODEL"),
      .samples = arguments.required("samples"),
      .destination = file,
      .unpack = folder_of_values,
      .tolerance = parse_number<double>("tolerance", arguments.required("tolerance"), 0),
      .prefer_size = arguments.choice("prefer", {"speed", "size"}) == "size",
      .options = conversion_options(arguments),
      .build = build_settings(arguments),
      .threads = thread_count(arguments),
      .scratch = {}};
  if (settings.tolerance > 1) {
    throw UsageError("--tolerance is a fraction of at most 1: give 0.05 for 5%");
  }
  check_destination(file);
  settings.scratch = supervise();
  const Result result = quantize::quantize_model(settings, load_plugins(arguments));

  const fs::path folder = fs::absolute(file).parent_path();
  const core::MappedFile written = core::map_file(result.file);
  core::Staging staging({folder});
  staging.write(folder, file.filename(), {written.bytes});
  staging.commit();
  arguments.has("json") ? print_json(result, file, settings.tolerance) : print_text(result, file);
  return 0;
}

}  // namespace

Command quantize_command() {
  // The file keeps the model's inputs and outputs, so no option may change those.
  OptionGroup conversion = conversion_group();
  std::erase_if(conversion.options, [](const Option& option) {
    const std::string_view name = option.name;
    return name != "as-input" && name != "untie-dims";
  });
  return {"quantize",
          "quantize MODEL --samples DIR --tolerance E -o FILE.onnx",
          "Writes the fastest or the smallest form of the model whose error is within E.",
          {{"Options",
            {{"samples", "DIR", "a folder with an .npz file or a folder of values for each sample"},
             {"tolerance", "E", "the largest relative root-mean-square error of an output: 0.05"},
             {"output,o", "FILE.onnx", "the file to write"},
             {"prefer", "GOAL", "speed (the default) or size"},
             {"json", nullptr, "print the report as JSON"}}},
           execution_group(),
           conversion,
           plugin_group()},
          run};
}

}  // namespace onnxconv::apps
