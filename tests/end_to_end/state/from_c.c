/* Reads tokens one by one with a state, and prints the last logit of each call, or its error. */
#include <stdio.h>

#include "language_model_c.h"

static const onnxconv_api* api;
static onnxconv_context* context;
static onnxconv_error error;

static void step(const char* name, onnxconv_state* state, int64_t token, int64_t position) {
  const int64_t ones[] = {1, 1, 1, 1};
  const onnxconv_tensor inputs[] = {{ONNXCONV_INT64, 2, {1, 1}, &token, NULL},
                                    {ONNXCONV_INT64, 2, {1, position + 1}, ones, NULL},
                                    {ONNXCONV_INT64, 2, {1, 1}, &position, NULL}};
  onnxconv_tensor logits;
  if (api->run_with_state(context, state, inputs, 3, &logits, 1, &error)) {
    printf("%s %.9g\n", name, ((const float*)logits.data)[logits.dims[2] - 1]);
  } else {
    printf("%s %s\n", name, error.message);
  }
  api->release(&logits);
}

int main(int argc, char** argv) {
  api = language_model_c_api();
  onnxconv_model* model = api->load_file(argv[argc - 1], &error);
  context = api->create_context(model, 1, &error);
  onnxconv_state* state = api->create_state(model, &error);
  if (state == NULL) return 1;

  step("first", state, 3, 0);
  onnxconv_state* copy = api->copy_state(state, &error);
  step("second", state, 1, 1);
  step("copy", copy, 4, 1);
  step("bad_token", state, 1000000, 2);
  step("after_failure", state, 1, 2);
  api->reset_state(state);
  step("reset", state, 3, 0);
  step("no_state", NULL, 3, 0);

  api->destroy_context(context);
  api->destroy_model(model);
  api->destroy_state(state);
  api->destroy_state(copy);
  return 0;
}
