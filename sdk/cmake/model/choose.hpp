// Picks a build of a model at start-up. Each function of the model's class is a jump through that
// build's table, which leaves the arguments where they are, so no signature is spelled out here.
#pragma once

#include <array>
#include <bit>
#include <cstddef>

#include "build.hpp"
#include "onnxconv/runtime/error.hpp"

namespace {

template <size_t Count>
struct Candidate {
  const Build* build;
  std::array<Function, Count> entries;
};

[[gnu::used]] const Function* chosen_entries asm("onnxconv_chosen_entries") = nullptr;

template <class Candidates>
[[noreturn]] void refuse(const char* model, const Candidates& candidates) {
  onnxconv::Message message;
  message << "the model " << model << " was not built for this processor, which lacks";
  for (uint64_t fewest = least_lacked(candidates); fewest != 0; fewest &= fewest - 1) {
    message << " " << features[static_cast<size_t>(std::countr_zero(fewest))].name;
  }
  message << ". Add an older one to ONNXCONV_ARCH";
  onnxconv::report_failure(message.c_str());
}

/// Takes the build with the most features that can run, or else leads each entry to `refusal`.
template <class Candidates>
void choose(const Candidates& candidates, Function refusal) {
  static decltype(candidates[0].entries) refusals;
  refusals.fill(refusal);
  const auto* best = start_best(candidates);
  chosen_entries = (best != nullptr ? best->entries : refusals).data();
}

}  // namespace

// The priority puts this before the program's global variables, of which a model may be one.
#define ONNXCONV_CHOOSE(model, candidates)                    \
  [[gnu::constructor(101)]] static void choose_at_startup() { \
    choose(candidates, [] { refuse(model, candidates); });    \
  }

// clang-format off
#define ONNXCONV_ENTRY(symbol, index)                 \
  asm(".pushsection .text\n"                          \
      ".p2align 2\n"                                  \
      ".globl " symbol "\n"                           \
      ".type " symbol ", @function\n"                 \
      symbol ":\n"                                    \
      ONNXCONV_JUMP("onnxconv_chosen_entries", index) \
      ".size " symbol ", . - " symbol "\n"            \
      ".popsection")
// clang-format on
