// The entry of a library from `onnxconv compile`, which runs on any processor of its kind. No more
// of the library runs, not even the constructors of its variables, until the processor is checked.
#pragma once

#include <array>
#include <cstddef>
#include <cstdio>
#include <utility>

#include "onnxconv/runtime/c_api.h"
#include "sdk/cmake/model/build.hpp"

namespace {

struct Choice {
  const Build* build;
  const onnxconv_api* (*table)();
};

/// The features that keep the library from running here.
inline uint64_t lacked = 0;

inline void explain(onnxconv_error* error) {
  if (error == nullptr) return;
  size_t length = 0;
  const auto add = [&](const char* separator, const char* text) {
    if (length >= sizeof(error->message)) return;
    length += static_cast<size_t>(std::snprintf(
        error->message + length, sizeof(error->message) - length, "%s%s", separator, text));
  };
  add("", "the library was not built for this processor, which lacks");
  for (unsigned i = 0; i < features.size(); ++i) {
    if (((lacked >> i) & 1) != 0) add(" ", features[i].name);
  }
  add(". ", "Compile it here, or with an older --march");
}

template <class Other>
void explain(Other /*argument*/) {}

/// Stands for any function of the table. It fails, and says why if it has a place for that.
struct Refusal {
  template <class Result, class... Arguments>
  using Pointer = Result (*)(Arguments...);

  template <class Result, class... Arguments>
  operator Pointer<Result, Arguments...>() const {  // NOLINT(google-explicit-constructor)
    return [](Arguments... arguments) {
      (explain(arguments), ...);
      return Result();
    };
  }
};

template <size_t... Functions>
onnxconv_api refusing_table(const char* name, std::index_sequence<Functions...> /*functions*/) {
  return {ONNXCONV_C_API_VERSION, name, 0, nullptr, 0, nullptr, (void(Functions), Refusal())...};
}

/// The best build's table or, if the processor can run none, one whose functions all say so.
template <size_t Count>
onnxconv_api guarded_table(const char* name, const std::array<Choice, Count>& choices) {
  constexpr size_t functions =
      (sizeof(onnxconv_api) - offsetof(onnxconv_api, load_file)) / sizeof(Function);
  if (const Choice* best = start_best(choices)) return *best->table();
  lacked = least_lacked(choices);
  return refusing_table(name, std::make_index_sequence<functions>());
}

}  // namespace
