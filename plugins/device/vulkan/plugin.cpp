// The device `vulkan`, and the copies to it and from it. Its lowerings are in the ops' own plugins.
#include "onnxconv/plugin.hpp"
#include "onnxconv/sdk/lowering.hpp"

using namespace onnxconv::sdk;

namespace {

constexpr const char* upload = "onnxconv::VulkanUpload";
constexpr const char* download = "onnxconv::VulkanDownload";

// Every number of one to eight whole bytes.
uint64_t held_elements() {
  using enum Element;
  uint64_t bits = 0;
  for (const Element element : {float32, float64, float16, bfloat16, float8e4m3fn, float8e4m3fnuz,
                                float8e5m2, float8e5m2fnuz, float8e8m0, int8, int16, int32, int64,
                                uint8, uint16, uint32, uint64, boolean}) {
    bits |= uint64_t{1} << static_cast<int>(element);
  }
  return bits;
}

struct Copy : NoConfig {
  static void infer_types(const Config&, Inference&) {
    fail("only the placement of a model makes such a node");
  }
};

void emit_copy(Emitter& code) {
  include_kernel("vulkan_transfer.hpp");
  code.call(code.is(upload) ? "upload" : "download", code.input(0));
}

}  // namespace

ONNXCONV_PLUGIN("vulkan",
                target({.size = sizeof(oc_target),
                        .name = "vulkan",
                        .elements = held_elements(),
                        .upload = upload,
                        .download = download,
                        .shader_suffix = ".comp",
                        .shader_definition = "constexpr auto {name} = vulkan::spirv({\n"
                                             "#include \"{file}.inc\"\n"
                                             "});\n",
                        .build_script = "vulkan_build.cmake"}),
                op<Copy>(upload, since(1), trait::moves_data),
                op<Copy>(download, since(1), trait::moves_data),
                lowering("vulkan", upload, {.host_inputs = {0}, .emit = emit_copy}),
                lowering("vulkan", download, {.host_outputs = {0}, .emit = emit_copy}));
