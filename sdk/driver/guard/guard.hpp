// The entry of a library from `onnxconv compile`, which runs on any processor of its kind. No more
// of the library runs, not even the constructors of its variables, until the processor is checked.
#pragma once

#include <cstddef>
#include <cstdio>
#include <utility>

#include "onnxconv/runtime/c_api.h"
#include "sdk/cmake/model/choose.hpp"

/// Compiled with the model.
extern "C" const Build onnxconv_build;
extern "C" const onnxconv_api* onnxconv_unguarded_api();

namespace {

inline void explain(onnxconv_error* error) {
  if (error == nullptr) return;
  size_t length = 0;
  const auto add = [&](const char* separator, const char* text) {
    if (length >= sizeof(error->message)) return;
    length += static_cast<size_t>(std::snprintf(
        error->message + length, sizeof(error->message) - length, "%s%s", separator, text));
  };
  add("", "the library was not built for this processor, which lacks");
  const uint64_t lacked = missing(onnxconv_build.needs);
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

/// The model's table or, if the processor cannot run the model, one whose functions all say so.
inline onnxconv_api guarded_table(const char* name) {
  constexpr size_t functions =
      (sizeof(onnxconv_api) - offsetof(onnxconv_api, load_file)) / sizeof(Function);
  if (missing(onnxconv_build.needs) != 0) {
    return refusing_table(name, std::make_index_sequence<functions>());
  }
  initialize(onnxconv_build);
  return *onnxconv_unguarded_api();
}

}  // namespace
