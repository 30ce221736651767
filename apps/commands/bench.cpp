#include <algorithm>
#include <boost/json.hpp>

#include "apps/archives.hpp"
#include "apps/commands/commands.hpp"
#include "core/ir/printer.hpp"
#include "sdk/driver/options/shared_options.hpp"
#include "sdk/driver/runner/execution.hpp"
#include "sdk/driver/runner/port_files.hpp"
#include "sdk/driver/system/supervisor.hpp"

namespace onnxconv::apps {
namespace {

namespace json = boost::json;
using harness::Step;

// Integers are 0 or 1, which suits masks and indices alike.
Datum seeded_input(const core::Port& port, uint64_t seed) {
  if (port.type.optional) return {.container = port.type.container, .present = false};
  if (!port.type.is_tensor() || !port.type.shape) {
    core::refuse("input {} is no tensor of known rank: give --inputs", core::quote(port.name));
  }
  Array array{.element = port.type.element};
  for (const core::Dim dim : *port.type.shape) {
    array.dims.push_back(dim.is_constant() ? dim.constant : 1);
  }
  if (!port.type.fixed_size()) {
    fmt::print(stderr, "input {} is made as {}: --dim, --shape or --inputs give other sizes\n",
               core::quote(port.name), print_type(array));
  }
  fill_randomly(array, core::element_type(array.element).is_float ? -1 : 0, 1, seed);
  return {.arrays = {std::move(array)}};
}

std::vector<Datum> bench_inputs(const Converted& model, const Arguments& arguments,
                                const std::filesystem::path& scratch) {
  if (arguments.has("inputs")) {
    return read_inputs(model, folder_of_values(arguments.required("inputs"), scratch));
  }
  std::vector<Datum> inputs;
  for (const core::Port& port : model.inputs) {
    inputs.push_back(seeded_input(port, inputs.size()));
  }
  return inputs;
}

// The sums for each kind of step, the slowest first. Their names say how many steps they hold.
std::vector<Step> by_kind(const std::vector<Step>& steps) {
  std::vector<Step> kinds;
  for (const Step& step : steps) {
    auto sum = std::ranges::find(kinds, step.kind, &Step::kind);
    if (sum == kinds.end()) {
      const auto count = std::ranges::count(steps, step.kind, &Step::kind);
      sum = kinds.insert(sum, {fmt::format("{} step{}", count, count == 1 ? "" : "s"), step.kind});
    }
    sum->milliseconds += step.milliseconds;
    sum->flops += step.flops;
    sum->bytes += step.bytes;
  }
  std::ranges::stable_sort(kinds, std::greater(), &Step::milliseconds);
  return kinds;
}

double billions_per_second(double amount, const Step& step) {
  return step.milliseconds > 0 ? amount / step.milliseconds / 1e6 : 0;
}

void print_table(const std::vector<Step>& steps) {
  double total = 0;
  for (const Step& step : steps) {
    total += step.milliseconds;
  }
  constexpr std::string_view row = "{:>10} {:>6} {:>8} {:>7}  {:24} {}\n";
  fmt::print(row, "ms", "%", "GFLOP/s", "GB/s", "kind", "name");
  for (const Step& step : steps) {
    const auto rate = [&](double amount) {
      return amount > 0 ? fmt::format("{:.1f}", billions_per_second(amount, step)) : "";
    };
    fmt::print(row, fmt::format("{:.4f}", step.milliseconds),
               fmt::format("{:.1f}", 100 * step.milliseconds / total), rate(step.flops),
               rate(step.bytes), step.kind, step.name);
  }
  fmt::print("\n");
}

json::array to_json(const std::vector<Step>& steps) {
  json::array rows;
  for (const Step& step : steps) {
    rows.push_back(json::object{{"name", step.name},
                                {"kind", step.kind},
                                {"ms", step.milliseconds},
                                {"gflop_per_s", billions_per_second(step.flops, step)},
                                {"gb_per_s", billions_per_second(step.bytes, step)}});
  }
  return rows;
}

json::object to_json(const harness::DeviceUse& use) {
  return {{"name", use.name},
          {"is_software", use.is_software},
          {"subgroup", use.subgroup},
          {"workgroup", use.workgroup},
          {"submits", use.submits},
          {"dispatches", use.dispatches},
          {"new_pipelines", use.pipelines},
          {"allocations", use.allocations},
          {"memory_bytes", use.bytes}};
}

void print(const harness::DeviceUse& use) {
  fmt::print("device        {}{}\n", use.name,
             use.is_software ? ", which is software: its times say nothing of a card's" : "");
  fmt::print("its memory    {:.1f} MB\n", static_cast<double>(use.bytes) / (1 << 20));
  fmt::print("a warm call   submits {}, dispatches {}, new pipelines {}, allocations {}\n",
             use.submits, use.dispatches, use.pipelines, use.allocations);
}

void report(harness::Reply reply, const Arguments& arguments) {
  std::vector<double>& times = reply.milliseconds;
  std::ranges::sort(times);
  const double median = (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
  const bool has_device = !reply.device.name.empty();
  if (arguments.has("json")) {
    json::object figures{{"median_ms", median},
                         {"min_ms", times.front()},
                         {"first_result_ms", reply.first_result_ms},
                         {"peak_memory_mb", reply.peak_memory_mb}};
    if (has_device) {
      figures["device"] = to_json(reply.device);
    } else {
      figures["buffer_bytes"] = reply.buffer_bytes;
    }
    if (arguments.has("profile")) {
      figures["steps"] = to_json(reply.steps);
      figures["kinds"] = to_json(by_kind(reply.steps));
    }
    fmt::print("{}\n", json::serialize(figures));
    return;
  }
  if (arguments.has("profile")) {
    print_table(reply.steps);
    print_table(by_kind(reply.steps));
  }
  fmt::print("median        {:.4f} ms of {} runs\n", median, times.size());
  fmt::print("fastest       {:.4f} ms\n", times.front());
  fmt::print("first result  {:.4f} ms, loading included\n", reply.first_result_ms);
  fmt::print("peak memory   {:.1f} MB\n", reply.peak_memory_mb);
  if (has_device) return print(reply.device);
  fmt::print("buffer        {} bytes, for a context without a heap\n", reply.buffer_bytes);
}

int bench(const Arguments& arguments) {
  const std::string& file = arguments.operand("MODEL");
  core::Options options = conversion_options(arguments);
  options.profile = arguments.has("profile");
  const BuildSettings settings = build_settings(arguments);
  const int threads = thread_count(arguments);
  const int runs = arguments.integer("runs", 20, 1);

  const std::filesystem::path scratch = supervise();
  const core::Registry registry = load_plugins(arguments);
  const Converted model = convert_to_run(file, options, registry, scratch / "weights");
  const harness::Request request{model.weights, bench_inputs(model, arguments, scratch), threads,
                                 runs};
  report(build_and_execute(model, request, registry, settings), arguments);
  return 0;
}

}  // namespace

Command bench_command() {
  return {
      "bench",
      "bench MODEL",
      "Times the model's generated code.",
      {{"Options",
        {{"inputs", "DIR", "an .npz file, or a folder of NAME.npy or input_K.pb (default: seeded)"},
         {"runs", "N", "time N calls, after two that warm up (default: 20)"},
         {"profile", nullptr, "also time each step, and each kind of step"},
         {"json", nullptr, "print the figures as JSON"}}},
       execution_group(),
       conversion_group(),
       plugin_group()},
      bench};
}

}  // namespace onnxconv::apps
