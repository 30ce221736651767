/* Uses and misuses a model through its C interface, and prints what happens as JSON. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lookup_c.h"

/* NOLINTBEGIN(modernize-*): this file is C. */
static const onnxconv_api* api;
static onnxconv_error error;

static const int64_t ids[] = {7, -1, 10};
static float offsets[2 * 64];
static const onnxconv_string words[] = {{"one", 3}, {NULL, 0}, {"a longer word, in part", 16}};

static void make_inputs(onnxconv_tensor* inputs) {
  const onnxconv_tensor good[] = {{ONNXCONV_INT64, 1, {2}, ids, NULL},
                                  {ONNXCONV_FLOAT, 2, {2, 64}, offsets, NULL},
                                  {ONNXCONV_STRING, 1, {3}, words, NULL}};
  memcpy(inputs, good, sizeof(good));
}

static void print_ports(const char* key, const onnxconv_port* ports, size_t count) {
  printf("\"%s\": [", key);
  for (size_t i = 0; i < count; ++i) {
    printf("%s[\"%s\", %" PRId32, i > 0 ? ", " : "", ports[i].name, ports[i].element);
    for (int32_t axis = 0; axis < ports[i].rank; ++axis) {
      printf(", %" PRId64, ports[i].dims[axis]);
    }
    printf("]");
  }
  printf("],\n");
}

static void print_error(const char* key, bool succeeded) {
  printf("\"%s\": \"", key);
  for (const char* c = succeeded ? "succeeded" : error.message; *c != '\0'; ++c) {
    printf("%s%c", *c == '"' ? "\\" : "", *c);
  }
  printf("\",\n");
}

/* Runs on `inputs`, and then makes them good again. */
static void try_run(const char* key, onnxconv_context* context, onnxconv_tensor* inputs) {
  onnxconv_tensor outputs[2];
  memset(outputs, 0xff, sizeof(outputs));
  print_error(key, api->run(context, inputs, 3, outputs, 2, &error));
  api->release(&outputs[0]);
  api->release(&outputs[1]);
  make_inputs(inputs);
}

static void misuse(onnxconv_context* context) {
  onnxconv_tensor inputs[3];
  onnxconv_tensor outputs[2];
  make_inputs(inputs);
  inputs[0].data = ids + 1;
  try_run("index", context, inputs);
  inputs[1].dims[1] = 63;
  try_run("dim", context, inputs);
  inputs[1].dims[0] = 1;
  try_run("shared_dim", context, inputs);
  inputs[1].dims[0] = -2;
  try_run("negative_dim", context, inputs);
  inputs[1].rank = 1;
  try_run("rank", context, inputs);
  inputs[1].rank = 11;
  try_run("huge_rank", context, inputs);
  inputs[0].element = ONNXCONV_INT32;
  try_run("element", context, inputs);
  inputs[1].data = NULL;
  try_run("null_data", context, inputs);
  inputs[1].data = (const char*)offsets + 1;
  try_run("misaligned", context, inputs);
  try_run("null_context", NULL, inputs);
  print_error("input_count", api->run(context, inputs, 2, outputs, 2, &error));
  print_error("output_count", api->run(context, inputs, 3, outputs, 1, &error));
  print_error("missing_file", api->load_file("no such file", &error) != NULL);
  print_error("null_weights", api->load_memory(NULL, 64, &error) != NULL);
  print_error("null_model", api->create_context(NULL, 1, &error) != NULL);
  api->load_file("no such file", NULL);
}

static void print_outputs(const onnxconv_tensor* outputs) {
  const onnxconv_string* echo = (const onnxconv_string*)outputs[1].data;
  printf("\"echo\": [\"%s\", \"%s\", \"%s\"],\n", echo[0].data, echo[1].data, echo[2].data);
  printf("\"scores_type\": [%" PRId32 ", %" PRId32 ", %" PRId64 ", %" PRId64 "],\n\"scores\": [",
         outputs[0].element, outputs[0].rank, outputs[0].dims[0], outputs[0].dims[1]);
  for (int i = 0; i < 2 * 48; ++i) {
    printf("%s%.9g", i > 0 ? ", " : "", (double)((const float*)outputs[0].data)[i]);
  }
  printf("]");
}

int main(int count, char** arguments) {
  api = lookup_c_api();
  for (int i = 0; i < 2 * 64; ++i) {
    offsets[i] = (float)(i % 17) / 8 - 1;
  }
  onnxconv_model* model = api->load_file(count > 1 ? arguments[1] : NULL, &error);
  onnxconv_context* context = model != NULL ? api->create_context(model, 2, &error) : NULL;
  if (context == NULL || !api->prepare(context, 1 << 20, &error)) {
    fprintf(stderr, "%s\n", error.message);
    return 1;
  }
  printf("{");
  print_ports("inputs", api->inputs, api->input_count);
  print_ports("outputs", api->outputs, api->output_count);
  print_error("no_threads", api->create_context(model, 0, &error) != NULL);

  /* The context outlives the model, and the outputs outlive later calls and the context. */
  api->destroy_model(model);
  misuse(context);
  onnxconv_tensor inputs[3];
  onnxconv_tensor outputs[2];
  make_inputs(inputs);
  if (!api->run(context, inputs, 3, outputs, 2, &error)) return 1;
  memset(offsets, 0, sizeof(offsets));
  try_run("later_call", context, inputs);
  api->destroy_context(context);
  print_outputs(outputs);
  printf("}\n");
  api->release(&outputs[0]);
  api->release(&outputs[0]);
  api->release(&outputs[1]);
  return 0;
}
/* NOLINTEND(modernize-*) */
