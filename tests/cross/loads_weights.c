/* usage: program WEIGHTS. Loads a library from `onnxconv compile`, or prints why it cannot. */
#include <stdio.h>

#include "sdk/runtime/c_api.h"

const onnxconv_api* classifier_c_api(void);

int main(int count, char** words) {
  onnxconv_error error;
  const onnxconv_api* api = classifier_c_api();
  onnxconv_model* model = api->load_file(words[count - 1], &error);
  if (model == NULL) {
    fprintf(stderr, "%s\n", error.message);
    return 1;
  }
  api->destroy_model(model);
  return 0;
}
