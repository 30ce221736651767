#include "sdk/driver/quantize/quantize.hpp"

#include <algorithm>
#include <climits>
#include <cmath>

#include "core/error.hpp"
#include "core/ir/printer.hpp"
#include "sdk/driver/data/proto_walk.hpp"
#include "sdk/driver/quantize/calibration.hpp"
#include "sdk/driver/quantize/models.hpp"
#include "sdk/driver/quantize/search.hpp"

namespace onnxconv::driver::quantize {
namespace {

namespace fs = std::filesystem;

// Of the tolerance. New inputs are never quite like the samples, and another runtime rounds a few
// codes the other way.
constexpr double usable_share = 0.92;

bool holds_floats(const core::Port& port) { return core::element_type(port.type.element).is_float; }

void check_outputs(const Converted& model) {
  if (std::ranges::none_of(model.outputs, holds_floats)) {
    core::refuse(
        "no output holds floats, so there is no error to measure: export the model with "
        "its scores as an output");
  }
  for (size_t i = 0; i < model.outputs.size(); ++i) {
    if (model.random_sources[i].empty()) continue;
    core::refuse("output {} is random, so its error cannot be measured: it depends on {}",
                 core::quote(model.outputs[i].name), model.random_sources[i]);
  }
}

// Gives the size of the model with its external data.
uintmax_t check_files(const Settings& settings, const core::Registry& registry) {
  uintmax_t bytes = 0;
  for (const fs::path& file :
       core::Conversion(settings.model, settings.options.quiet(), registry).files()) {
    if (fs::exists(settings.destination) && fs::equivalent(file, settings.destination)) {
      core::refuse("-o names {}, whose float weights would be lost", file.string());
    }
    bytes += fs::file_size(file);
  }
  // Even in 4 bits, more would not fit one file.
  constexpr uintmax_t most_bytes = uintmax_t{12} << 30;
  if (bytes > most_bytes) {
    core::refuse(
        "{} takes over 12 GiB, and the result must fit protobuf's 2 GiB: convert it with "
        "--weight-type",
        settings.model.string());
  }
  return bytes;
}

// What is known before any layer is changed.
struct Original {
  Original(const Settings& settings, const core::Registry& registry)
      : workshop{settings, registry},
        program(settings.model, workshop),
        samples(settings, program.model()),
        store(settings.scratch),
        model(settings, registry, store),
        network(find_layers(model)) {
    check_outputs(program.model());
    if (network.layers.empty()) {
      core::refuse(
          "{} has no layer to quantize: that takes constant float32 weights in a Conv, a Gather, a "
          "recurrent layer, or on the right of a MatMul or a Gemm. For weights of 16 bits, convert "
          "with --weight-type",
          settings.model.string());
    }
    program.build(workshop);
  }

  std::unique_ptr<Program> build(const onnx::ModelProto& trial) {
    core::write_file(trial_file, trial.SerializeAsString());
    auto result = std::make_unique<Program>(trial_file, workshop);
    result->build(workshop);
    return result;
  }

  Workshop workshop;
  // One name for all, so that equal code is found in the cache.
  fs::path trial_file = workshop.settings.scratch / "trial.onnx";
  Program program;
  Samples samples;
  TensorStore store;
  FloatModel model;
  Network network;
};

class Quantizer {
 public:
  explicit Quantizer(Original& original)
      : original_(original),
        settings_(original.workshop.settings),
        network_(original.network),
        held_out_(original.samples.held_out()),
        judge_(original.program, original.samples, original.workshop),
        observed_(calibrate(*original.build(watching_model(original.model, network_)),
                            network_.sources, original.samples, original.workshop)),
        costs_(network_, observed_, settings_.prefer_size,
               original.model.can_have_opset(opset_of_nibbles)),
        forms_(make_forms(network_, observed_, costs_.candidates(), original.store,
                          original.workshop)),
        switched_(original.build(
            switched_model(original.model, network_, forms_, costs_.candidates(), settings_))),
        losses_(measure_losses(*switched_, judge_, held_out_, costs_)) {}

  Result run(uintmax_t original_bytes) {
    const Ladder ladder(costs_, losses_);
    const size_t top = ladder.size() - 1;
    // Where a few hard cases make up the error, a plan can pass by luck. Its neighbours then fail.
    constexpr size_t neighbours = 2;
    std::map<Plan, bool> known;
    const size_t promising = lowest_passing(0, top, [&](size_t lowest) {
      for (size_t rung = lowest; rung <= lowest + neighbours && rung < top; ++rung) {
        const Plan plan = ladder[rung];
        if (!known.contains(plan)) known[plan] = is_promising(plan);
        if (!known[plan]) return false;
      }
      return true;
    });
    switched_.reset();
    // Only the file itself can tell, since its steps are fused in other ways.
    std::optional<Result> best;
    lowest_passing(promising, top, [&](size_t rung) {
      std::optional<Result> result = attempt(ladder[rung]);
      const bool passes = result.has_value();
      if (passes) best = std::move(result);
      return passes;
    });
    if (!best) refuse_tolerance(ladder);
    best->before.bytes = original_bytes;
    if (best->after.bytes >= original_bytes) {
      core::refuse(
          "within the tolerance {}, the best model is no smaller than the original: give a "
          "larger one, or --prefer size",
          settings_.tolerance);
    }
    return *std::move(best);
  }

 private:
  bool is_promising(const Plan& plan) const {
    const auto call = [&](size_t i) { return Judge::Call{i, {plan_input(plan)}}; };
    const std::vector<Distances> all = judge_.measure(*switched_, judge_.size(), call, "searching");
    // The held-out samples are few, and may lack the hard cases that the others show.
    const double bound =
        std::max(error_bound(std::span(all).first(held_out_), 1), error_bound(all, 3));
    return bound <= usable_share * settings_.tolerance;
  }

  // Writes the plan's file if it keeps the tolerance.
  std::optional<Result> attempt(const Plan& plan) {
    onnx::ModelProto model = planned_model(original_.model, network_, forms_, plan, settings_);
    const std::unique_ptr<Program> program = original_.build(model);
    const std::vector<Distances> found =
        judge_.measure(*program, held_out_, [](size_t i) { return Judge::Call{i}; }, "checking");
    last_error_ = worst_error(found);
    if (!(last_error_ <= settings_.tolerance)) return std::nullopt;

    Result result{.file = settings_.scratch / "result.onnx",
                  .calibration_samples = original_.samples.size() - held_out_,
                  .held_out_samples = held_out_,
                  .outputs = describe_outputs(sum(found)),
                  .layers = describe_layers(plan)};
    inline_external_data(model, original_.trial_file);
    if (model.ByteSizeLong() > INT_MAX) {
      core::refuse(
          "the quantized model would exceed protobuf's 2 GiB: give a larger tolerance or "
          "--prefer size, or convert with --weight-type");
    }
    core::write_file(result.file, model.SerializeAsString());
    result.after.bytes = fs::file_size(result.file);
    const Data inputs = original_.samples.read(0);
    result.before.milliseconds = original_.program.milliseconds(inputs, settings_.threads);
    result.after.milliseconds = program->milliseconds(inputs, settings_.threads);
    return result;
  }

  [[noreturn]] void refuse_tolerance(const Ladder& ladder) {
    if (!attempt(Plan(network_.layers.size(), Form::float32))) {
      core::refuse(
          "even with no layer rounded, the outputs move by {:.2g}: the tolerance {} is below the "
          "model's own noise, or ONNX changed its meaning in raising its opset",
          last_error_, settings_.tolerance);
    }
    if (ladder.size() == 1) {
      core::refuse("no layer of {} can be made smaller. The first, {}, stays wide: {}",
                   settings_.model.string(), core::quote(network_.layers.front().name()),
                   why_wide(0));
    }
    attempt(ladder[ladder.size() - 2]);
    core::refuse(
        "no smaller model can be trusted to keep the tolerance {}: the gentlest change, "
        "to one layer, gives an error of {:.2g} on the samples that were held out",
        settings_.tolerance, last_error_);
  }

  std::vector<Result::Output> describe_outputs(const Distances& total) const {
    std::vector<Result::Output> outputs;
    for (size_t i = 0; const core::Port& port : original_.program.model().outputs) {
      const Distance& distance = total[i++];
      Result::Output& output = outputs.emplace_back(port.name);
      if (holds_floats(port)) output.error = distance.relative();
      if (distance.compared > 0) output.agreement = distance.agreed / distance.compared;
    }
    return outputs;
  }

  std::string why_wide(size_t layer) const {
    const std::map<Form, double>& losses = losses_[layer];
    if (costs_.candidates()[layer].size() == 1) return "it is too small to gain";
    if (losses.size() == 1) {
      return "the samples do not measure it: rounding it changes no float output, or changes a "
             "shape";
    }
    const auto& [form, loss] = *losses.rbegin();
    return fmt::format(
        "the gain is not worth the error, which is {:.2g} with only this layer in {}",
        std::sqrt(loss), form_names[static_cast<size_t>(form)]);
  }

  std::vector<Result::Layer> describe_layers(const Plan& plan) const {
    std::vector<Result::Layer> layers;
    for (size_t i = 0; i < plan.size(); ++i) {
      layers.push_back(
          {network_.layers[i].name(), plan[i], plan[i] == Form::float32 ? why_wide(i) : ""});
    }
    layers.insert(layers.end(), network_.others.begin(), network_.others.end());
    return layers;
  }

  Original& original_;
  const Settings& settings_;
  const Network& network_;
  size_t held_out_;
  Judge judge_;
  std::vector<Observed> observed_;
  Costs costs_;
  Forms forms_;
  std::unique_ptr<Program> switched_;
  Losses losses_;
  double last_error_ = 0;
};

}  // namespace

Result quantize_model(const Settings& settings, const core::Registry& registry) {
  const uintmax_t bytes = check_files(settings, registry);
  Original original(settings, registry);
  return Quantizer(original).run(bytes);
}

}  // namespace onnxconv::driver::quantize
