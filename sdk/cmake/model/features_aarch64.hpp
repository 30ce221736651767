// The extensions of AArch64, and how a program learns from Linux which it may use.
#pragma once

#include <sys/auxv.h>

#include <array>

#include "is_one.hpp"

namespace {

/// An extension of the instruction set, and where the auxiliary vector reports it.
struct Feature {
  const char* name;
  /// Whether the compiler may use it in this translation unit.
  bool enabled;
  unsigned long entry;
  int bit;
};

#define ONNXCONV_FEATURE(name, macro, ...) \
  Feature { name, ONNXCONV_IS_ONE(__ARM_FEATURE_##macro), __VA_ARGS__ }

/// Those that a compiler uses unasked, or that a kernel may use for arithmetic. The bits are given
/// as numbers, since older systems' headers lack the later names.
constexpr std::array features{
    ONNXCONV_FEATURE("lse", ATOMICS, AT_HWCAP, 8),
    ONNXCONV_FEATURE("crc", CRC32, AT_HWCAP, 7),
    ONNXCONV_FEATURE("rdma", QRDMX, AT_HWCAP, 12),
    ONNXCONV_FEATURE("fp16", FP16_VECTOR_ARITHMETIC, AT_HWCAP, 10),
    ONNXCONV_FEATURE("fp16fml", FP16_FML, AT_HWCAP, 23),
    ONNXCONV_FEATURE("dotprod", DOTPROD, AT_HWCAP, 20),
    ONNXCONV_FEATURE("rcpc", RCPC, AT_HWCAP, 15),
    ONNXCONV_FEATURE("jscvt", JCVT, AT_HWCAP, 13),
    ONNXCONV_FEATURE("fcma", COMPLEX, AT_HWCAP, 14),
    ONNXCONV_FEATURE("sha3", SHA3, AT_HWCAP, 17),
    ONNXCONV_FEATURE("sve", SVE, AT_HWCAP, 22),
    ONNXCONV_FEATURE("sve2", SVE2, AT_HWCAP2, 1),
    ONNXCONV_FEATURE("sve2-bitperm", SVE2_BITPERM, AT_HWCAP2, 4),
    ONNXCONV_FEATURE("frintts", FRINT, AT_HWCAP2, 8),
    ONNXCONV_FEATURE("i8mm", MATMUL_INT8, AT_HWCAP2, 13),
    ONNXCONV_FEATURE("bf16", BF16_VECTOR_ARITHMETIC, AT_HWCAP2, 14),
    ONNXCONV_FEATURE("cssc", CSSC, AT_HWCAP2, 34),
    ONNXCONV_FEATURE("mops", MOPS, AT_HWCAP2, 43),
};

inline bool is_present(const Feature& feature) {
  return ((getauxval(feature.entry) >> feature.bit) & 1) != 0;
}

}  // namespace

// x16 holds no argument, and a callee need not keep it. The hint is `bti c`, for any assembler.
// clang-format off
#define ONNXCONV_JUMP(table, index)       \
  "  hint 34\n"                           \
  "  adrp x16, " table "\n"               \
  "  ldr x16, [x16, :lo12:" table "]\n"   \
  "  ldr x16, [x16, 8*" index "]\n"       \
  "  br x16\n"
// clang-format on
