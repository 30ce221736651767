/* com.example::Flip, which reverses the order of a tensor's elements, on the bare ABI. */
#include <stdio.h>
#include <string.h>

#include "onnxconv/abi.h"

static const oc_host* api;

static const char kernel[] =
    "#pragma once\n"
    "#include \"onnxconv/runtime/context.hpp\"\n"
    "namespace onnxconv::custom {\n"
    "template <class T>\n"
    "Tensor<T> flip(Context& ctx, View<T> x) {\n"
    "  Tensor<T> y = ctx.own(std::move(x));\n"
    "  std::reverse(y.begin(), y.end());\n"
    "  return y;\n"
    "}\n"
    "}  // namespace onnxconv::custom\n";

static oc_text text(const char* data) { return (oc_text){data, strlen(data)}; }

static oc_node_info describe(oc_session* session, oc_node* node) {
  oc_node_info info = {.size = sizeof(info)};
  api->node_info(session, node, &info);
  return info;
}

static void* extract_config(oc_session* session, oc_node* node, const void* data) {
  (void)data;
  const oc_node_info info = describe(session, node);
  if (info.input_count != 1 || info.output_count != 1) {
    api->fail(session, text("it must have one input and one output"));
  }
  return NULL;
}

static void destroy_config(void* config) { (void)config; }

static void infer_types(oc_session* session, oc_node* node, const void* config) {
  (void)config;
  oc_value_info input = {.size = sizeof(input)};
  api->value_info(session, describe(session, node).inputs[0], &input);
  api->set_output_type(session, 0, &input.type);
}

static void emit(oc_session* session, oc_node* node, const void* config) {
  (void)config;
  const oc_node_info info = describe(session, node);
  const oc_text x = api->value_code(session, info.inputs[0], OC_CODE_OPERAND);
  char call[1024];
  const int size = snprintf(call, sizeof(call), "custom::flip(ctx, %.*s)", (int)x.size, x.data);
  if (size >= (int)sizeof(call)) {
    api->fail(session, text("the code of its input is too long"));
    return;
  }
  api->define(session, info.outputs, 1, text(call));
}

static const oc_op flip = {.size = sizeof(oc_op),
                           .op = "com.example::Flip",
                           .first_opset = 1,
                           .last_opset = INT64_MAX,
                           .extract_config = extract_config,
                           .destroy_config = destroy_config,
                           .infer_types = infer_types,
                           .emit = emit};
static const oc_op* const ops[] = {&flip};
static const oc_kernel kernels[] = {{"flip.hpp", {kernel, sizeof(kernel) - 1}}};
static const oc_plugin plugin = {.abi_version = OC_ABI_VERSION,
                                 .size = sizeof(oc_plugin),
                                 .name = "flip",
                                 .op_count = 1,
                                 .ops = ops,
                                 .kernel_count = 1,
                                 .kernels = kernels};

const oc_plugin* onnxconv_plugin(const oc_host* host) {
  api = host;
  return &plugin;
}
