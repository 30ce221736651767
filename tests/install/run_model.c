/* Runs the model `net` through its C API, on any system. It reads the path of the weights (or "-"
 * if they are embedded), the number of threads, and each input's rank, dims and numbers. It prints
 * the error of a wrong call, and then the first output. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "net_c.h"

/* NOLINTBEGIN(bugprone-unchecked-*,clang-analyzer-*): the test writes the input. */
static double next(void) {
  double number = 0;
  if (scanf("%lf", &number) != 1) exit(2);
  return number;
}

static int64_t size_of(const onnxconv_tensor* tensor) {
  int64_t size = 1;
  for (int axis = 0; axis < tensor->rank; ++axis)
    size *= tensor->dims[axis];
  return size;
}

static onnxconv_tensor read_tensor(int32_t element) {
  onnxconv_tensor tensor = {element, (int32_t)next(), {0}, NULL, NULL};
  for (int axis = 0; axis < tensor.rank; ++axis)
    tensor.dims[axis] = (int64_t)next();
  void* data = malloc((size_t)size_of(&tensor) * sizeof(int64_t));
  for (int64_t i = 0; i < size_of(&tensor); ++i) {
    if (element == ONNXCONV_FLOAT) ((float*)data)[i] = (float)next();
    if (element == ONNXCONV_INT64) ((int64_t*)data)[i] = (int64_t)next();
  }
  tensor.data = data;
  return tensor;
}

int main(void) {
  char path[1000];
  if (scanf("%999[^\n]", path) != 1) return 2;
  const onnxconv_api* api = net_c_api();
  onnxconv_error error;
  onnxconv_model* model = api->load_file(strcmp(path, "-") == 0 ? NULL : path, &error);
  onnxconv_context* context = model ? api->create_context(model, (int32_t)next(), &error) : NULL;
  if (context == NULL) return fputs(error.message, stderr) < 0 ? 2 : 1;

  onnxconv_tensor inputs[8] = {{0}};
  onnxconv_tensor outputs[8];
  for (size_t i = 0; i < api->input_count; ++i)
    inputs[i] = read_tensor(api->inputs[i].element);
  --inputs[0].rank;
  if (api->run(context, inputs, api->input_count, outputs, api->output_count, &error)) return 3;
  puts(error.message);
  ++inputs[0].rank;
  if (!api->run(context, inputs, api->input_count, outputs, api->output_count, &error)) {
    return fputs(error.message, stderr) < 0 ? 2 : 1;
  }
  for (int64_t i = 0; i < size_of(outputs); ++i) {
    printf("%.9g\n", ((const float*)outputs[0].data)[i]);
  }
  api->destroy_context(context);
  api->destroy_model(model);
  return 0;
}
/* NOLINTEND(bugprone-unchecked-*,clang-analyzer-*) */
