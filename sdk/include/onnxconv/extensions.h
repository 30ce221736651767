/* Optional abilities of the host. oc_host's `extension` gives a pointer to each by its name. */
#pragma once

#include "onnxconv/abi.h"

#define OC_WEIGHTS_EXTENSION "weights"

typedef struct oc_weights_extension {
  /* Names a constant that the plugin made, and marks it as learned, which keeps it out of the
   * source. */
  void (*make_weight)(oc_session*, oc_value* constant, oc_text name);
} oc_weights_extension;
