// The extensions of AArch64, and how a program learns from Linux or macOS which it may use.
#pragma once

#if defined(__APPLE__)
#include <sys/sysctl.h>
#else
#include <sys/auxv.h>
#endif

#include <array>
#include <string_view>

#include "is_one.hpp"

namespace {

enum Entry { hwcap = 16, hwcap2 = 26 };

/// An extension of the instruction set, and where Linux's auxiliary vector reports it.
struct Feature {
  const char* name;
  /// Whether the compiler may use it in this translation unit.
  bool enabled;
  Entry entry;
  int bit;
};

#define ONNXCONV_FEATURE(name, macro, ...) \
  Feature { name, ONNXCONV_IS_ONE(__ARM_FEATURE_##macro), __VA_ARGS__ }

/// Those that a compiler uses unasked, or that a kernel may use for arithmetic. The bits are given
/// as numbers, since older systems' headers lack the later names.
constexpr std::array features{
    ONNXCONV_FEATURE("lse", ATOMICS, hwcap, 8),
    ONNXCONV_FEATURE("crc", CRC32, hwcap, 7),
    ONNXCONV_FEATURE("rdma", QRDMX, hwcap, 12),
    ONNXCONV_FEATURE("fp16", FP16_VECTOR_ARITHMETIC, hwcap, 10),
    ONNXCONV_FEATURE("fp16fml", FP16_FML, hwcap, 23),
    ONNXCONV_FEATURE("dotprod", DOTPROD, hwcap, 20),
    ONNXCONV_FEATURE("rcpc", RCPC, hwcap, 15),
    ONNXCONV_FEATURE("jscvt", JCVT, hwcap, 13),
    ONNXCONV_FEATURE("fcma", COMPLEX, hwcap, 14),
    ONNXCONV_FEATURE("sha3", SHA3, hwcap, 17),
    ONNXCONV_FEATURE("sve", SVE, hwcap, 22),
    ONNXCONV_FEATURE("sve2", SVE2, hwcap2, 1),
    ONNXCONV_FEATURE("sve2-bitperm", SVE2_BITPERM, hwcap2, 4),
    ONNXCONV_FEATURE("frintts", FRINT, hwcap2, 8),
    ONNXCONV_FEATURE("i8mm", MATMUL_INT8, hwcap2, 13),
    ONNXCONV_FEATURE("bf16", BF16_VECTOR_ARITHMETIC, hwcap2, 14),
    ONNXCONV_FEATURE("cssc", CSSC, hwcap2, 34),
    ONNXCONV_FEATURE("mops", MOPS, hwcap2, 43),
};

#if defined(__APPLE__)
inline bool system_reports(const char* name) {
  int value = 0;
  size_t size = sizeof(value);
  return sysctlbyname(name, &value, &size, nullptr, 0) == 0 && value != 0;
}

// Every Mac of this architecture has those of the M1.
inline bool is_present(const Feature& feature) {
  const std::string_view name = feature.name;
  if (name == "i8mm") return system_reports("hw.optional.arm.FEAT_I8MM");
  if (name == "bf16") return system_reports("hw.optional.arm.FEAT_BF16");
  return !name.starts_with("sve") && name != "cssc" && name != "mops";
}
#else
inline bool is_present(const Feature& feature) {
  return ((getauxval(feature.entry) >> feature.bit) & 1) != 0;
}
#endif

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
