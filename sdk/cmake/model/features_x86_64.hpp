// The extensions of x86-64, and how a program learns which it may use.
#pragma once

#include <cpuid.h>

#include <array>
#include <cstdint>

#include "is_one.hpp"

namespace {

enum Register { eax, ebx, ecx, edx };

/// The registers that the system must save, as bits of XCR0.
enum State : uint32_t { none = 0, ymm = 0x6, zmm = 0xe6, apx = 0x80000 };

/// An extension of the instruction set, and where CPUID reports it.
struct Feature {
  const char* name;
  /// Whether the compiler may use it in this translation unit.
  bool enabled;
  uint32_t leaf;
  uint32_t subleaf;
  Register where;
  int bit;
  State state;
};

#define ONNXCONV_FEATURE(name, ...) \
  Feature { #name, ONNXCONV_IS_ONE(__##name##__), __VA_ARGS__ }

/// Those that a compiler uses unasked, or that a kernel may use for arithmetic.
constexpr std::array features{
    ONNXCONV_FEATURE(SSE3, 1, 0, ecx, 0, none),
    ONNXCONV_FEATURE(SSSE3, 1, 0, ecx, 9, none),
    ONNXCONV_FEATURE(SSE4_1, 1, 0, ecx, 19, none),
    ONNXCONV_FEATURE(SSE4_2, 1, 0, ecx, 20, none),
    ONNXCONV_FEATURE(POPCNT, 1, 0, ecx, 23, none),
    ONNXCONV_FEATURE(AVX, 1, 0, ecx, 28, ymm),
    ONNXCONV_FEATURE(AVX2, 7, 0, ebx, 5, ymm),
    ONNXCONV_FEATURE(FMA, 1, 0, ecx, 12, ymm),
    ONNXCONV_FEATURE(F16C, 1, 0, ecx, 29, ymm),
    ONNXCONV_FEATURE(BMI, 7, 0, ebx, 3, none),
    ONNXCONV_FEATURE(BMI2, 7, 0, ebx, 8, none),
    ONNXCONV_FEATURE(LZCNT, 0x80000001, 0, ecx, 5, none),
    ONNXCONV_FEATURE(MOVBE, 1, 0, ecx, 22, none),
    ONNXCONV_FEATURE(ADX, 7, 0, ebx, 19, none),
    ONNXCONV_FEATURE(GFNI, 7, 0, ecx, 8, none),
    ONNXCONV_FEATURE(SSE4A, 0x80000001, 0, ecx, 6, none),
    ONNXCONV_FEATURE(XOP, 0x80000001, 0, ecx, 11, ymm),
    ONNXCONV_FEATURE(FMA4, 0x80000001, 0, ecx, 16, ymm),
    ONNXCONV_FEATURE(TBM, 0x80000001, 0, ecx, 21, none),
    ONNXCONV_FEATURE(AVXVNNI, 7, 1, eax, 4, ymm),
    ONNXCONV_FEATURE(AVXIFMA, 7, 1, eax, 23, ymm),
    ONNXCONV_FEATURE(AVXVNNIINT8, 7, 1, edx, 4, ymm),
    ONNXCONV_FEATURE(AVXNECONVERT, 7, 1, edx, 5, ymm),
    ONNXCONV_FEATURE(AVXVNNIINT16, 7, 1, edx, 10, ymm),
    ONNXCONV_FEATURE(AVX512F, 7, 0, ebx, 16, zmm),
    ONNXCONV_FEATURE(AVX512DQ, 7, 0, ebx, 17, zmm),
    ONNXCONV_FEATURE(AVX512IFMA, 7, 0, ebx, 21, zmm),
    ONNXCONV_FEATURE(AVX512ER, 7, 0, ebx, 27, zmm),
    ONNXCONV_FEATURE(AVX512CD, 7, 0, ebx, 28, zmm),
    ONNXCONV_FEATURE(AVX512BW, 7, 0, ebx, 30, zmm),
    ONNXCONV_FEATURE(AVX512VL, 7, 0, ebx, 31, zmm),
    ONNXCONV_FEATURE(AVX512VBMI, 7, 0, ecx, 1, zmm),
    ONNXCONV_FEATURE(AVX512VBMI2, 7, 0, ecx, 6, zmm),
    ONNXCONV_FEATURE(AVX512VNNI, 7, 0, ecx, 11, zmm),
    ONNXCONV_FEATURE(AVX512BITALG, 7, 0, ecx, 12, zmm),
    ONNXCONV_FEATURE(AVX512VPOPCNTDQ, 7, 0, ecx, 14, zmm),
    ONNXCONV_FEATURE(AVX512FP16, 7, 0, edx, 23, zmm),
    ONNXCONV_FEATURE(AVX512BF16, 7, 1, eax, 5, zmm),
    ONNXCONV_FEATURE(APX_F, 7, 1, edx, 21, apx),
};

inline bool reports(uint32_t leaf, uint32_t subleaf, Register where, int bit) {
  std::array<unsigned, 4> words{};
  __get_cpuid_count(leaf, subleaf, &words[eax], &words[ebx], &words[ecx], &words[edx]);
  return ((words[where] >> bit) & 1) != 0;
}

inline uint32_t saved_state() {
  constexpr int has_xgetbv = 27;
  uint32_t state = 0;
  if (reports(1, 0, ecx, has_xgetbv)) asm volatile("xgetbv" : "=a"(state) : "c"(0) : "edx");
  return state;
}

inline bool is_present(const Feature& feature) {
  return (saved_state() & feature.state) == feature.state &&
         reports(feature.leaf, feature.subleaf, feature.where, feature.bit);
}

}  // namespace

// r11 holds no argument, and a callee need not keep it.
// clang-format off
#define ONNXCONV_JUMP(table, index) \
  "  endbr64\n"                     \
  "  movq " table "(%rip), %r11\n"  \
  "  jmpq *8*" index "(%r11)\n"
// clang-format on
