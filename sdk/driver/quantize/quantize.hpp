// `onnxconv quantize`: the fastest or the smallest form of a model that keeps a tolerance.
#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/host/registry.hpp"
#include "core/options.hpp"
#include "sdk/driver/runner/builder.hpp"

namespace onnxconv::driver::quantize {

/// How a layer is stored and computed. The last two multiply integers, and the others floats.
enum class Form : uint8_t { float32, float16, int8, int4, dynamic8, static8 };
inline constexpr std::array form_names{"float32", "float16", "int8", "int4", "dynamic8", "static8"};

inline bool rounds_input(Form form) { return form >= Form::dynamic8; }

struct Settings {
  std::filesystem::path model;
  std::filesystem::path samples;
  /// Where the caller will put the result.
  std::filesystem::path destination;
  /// Gives the folder of a sample's values, which it may make in the second.
  std::function<std::filesystem::path(const std::filesystem::path&, const std::filesystem::path&)>
      unpack;
  double tolerance = 0;
  bool prefer_size = false;
  core::Options options;
  BuildSettings build;
  /// For the times in the report.
  int threads = 1;
  std::filesystem::path scratch;
};

struct Result {
  struct Figures {
    uintmax_t bytes = 0;
    double milliseconds = 0;
  };
  /// On the samples that were held out.
  struct Output {
    std::string name;
    /// The relative root-mean-square error, if it holds floats.
    std::optional<double> error = {};
    /// How often the largest class agrees or, if it holds no floats, an element.
    std::optional<double> agreement = {};
  };
  struct Layer {
    std::string name;
    Form form;
    /// Why it stayed in float32, or in the type that it had.
    std::string reason;
  };

  /// In the scratch folder.
  std::filesystem::path file;
  Figures before = {};
  Figures after = {};
  size_t calibration_samples = 0;
  size_t held_out_samples = 0;
  std::vector<Output> outputs;
  std::vector<Layer> layers;
};

/// Refuses a model or samples that it cannot work with, and a tolerance that it cannot meet.
Result quantize_model(const Settings& settings, const core::Registry& registry);

}  // namespace onnxconv::driver::quantize
