// NAME_weights.cpp, in which the assembler copies the weights file into the library. An array in
// C++ would take the compiler seconds and gigabytes for each few megabytes.
#include <fmt/format.h>

#include "core/emit/emit.hpp"

namespace onnxconv::core {
namespace {

constexpr std::string_view source =
    R"text(// {generated_by}. The assembler finds {name}.safetensors on the include path.
#include "{name}.hpp"

#if defined(__wasm__)
#define ONNXCONV_BEGIN ".section .rodata.{symbol},\"\",@\n"
#define ONNXCONV_END ".size {symbol}, {size}\n.text\n"
#elif defined(_WIN32)
#define ONNXCONV_BEGIN ".section .rdata${symbol},\"dr\"\n"
#define ONNXCONV_END ".text\n"
#elif defined(__APPLE__)
#define ONNXCONV_BEGIN ".const\n"
#define ONNXCONV_END ".text\n"
#else
#define ONNXCONV_BEGIN ".pushsection .rodata.{symbol},\"a\"\n"
#define ONNXCONV_END ".popsection\n"
#endif

asm(ONNXCONV_BEGIN
    ".balign 64\n"
    "{symbol}:\n"
    ".incbin \"{name}.safetensors\"\n" ONNXCONV_END);

namespace {scope} {{

extern const std::byte embedded_{name}[] asm("{symbol}");

std::span<const std::byte> {type}::embedded_weights() {{ return {{embedded_{name}, {size}}}; }}

}}  // namespace {scope}
)text";

}  // namespace

void embed_weights(Generated& generated) {
  size_t size = 0;
  for (const std::string_view piece : generated.weights) {
    size += piece.size();
  }
  generated.companions[generated.name + "_weights.cpp"] =
      fmt::format(source, fmt::arg("generated_by", generated_by), fmt::arg("name", generated.name),
                  fmt::arg("scope", generated.scope), fmt::arg("type", generated.class_name),
                  fmt::arg("size", size), fmt::arg("symbol", "onnxconv_weights_" + generated.name));
}

}  // namespace onnxconv::core
