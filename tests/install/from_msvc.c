/* For Microsoft's ABI and linker format. It needs no C library, which only Windows' SDK has. */
#include "net_c.h"

/* Gives the number of the model's inputs plus 40, if the embedded weights load on two threads. */
int start(void) {
  const onnxconv_api* api = net_c_api();
  onnxconv_model* model = api->load_file(NULL, NULL);
  onnxconv_context* context = api->create_context(model, 2, NULL);
  if (context == NULL) return 1;
  api->destroy_context(context);
  return 40 + (int)api->input_count;
}
