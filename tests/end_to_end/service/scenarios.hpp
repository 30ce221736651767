// What the programs share: PROGRAM SCENARIO WEIGHTS [ARGUMENT]... prints its findings as JSON.
#pragma once

#include <cstdio>
#include <exception>
#include <map>
#include <string>
#include <vector>

#include "service.hpp"

using onnxconv::Context;
using onnxconv::Tensor;
using onnxconv::View;
using onnxconv::models::Service;

using Arguments = std::vector<std::string>;
using Scenarios = std::map<std::string, void (*)(const Arguments&)>;

/// A row of the input takes a kilobyte. All are zeros, which take no memory while nothing writes.
inline Service::Outputs call(const Service& model, Context& ctx, int64_t rows) {
  constexpr int64_t most_rows = 100'000;
  static float zeros[most_rows * 256];  // NOLINT(modernize-avoid-c-arrays)
  return model.forward(ctx, View<float>(zeros, {rows, 256}));
}

inline void report(const char* key, double number) { std::printf("{\"%s\": %.9g}\n", key, number); }

inline void report(const char* key, const std::string& text) {
  std::printf("{\"%s\": \"%s\"}\n", key, text.c_str());
}

/// What `work` throws, or nothing.
template <class Work>
std::string failure_of(const Work& work) {
  try {
    work();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "";
}

inline int run_scenario(const Scenarios& scenarios, int count, char** words) {
  scenarios.at(words[1])(Arguments(words + 2, words + count));
  return 0;
}
