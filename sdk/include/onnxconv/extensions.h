/* Optional abilities of the host. oc_host's `extension` gives a pointer to each by its name. */
#pragma once

#include "onnxconv/abi.h"

#define OC_WEIGHTS_EXTENSION "weights"

typedef struct oc_weights_extension {
  /* Names a constant that the plugin made, and marks it as learned, which keeps it out of the
   * source. */
  void (*make_weight)(oc_session*, oc_value* constant, oc_text name);
} oc_weights_extension;

#define OC_TABLES_EXTENSION "tables"

typedef struct oc_tables_extension {
  /* Says that retraining may change the shape of a weight of numbers, which the code then reads
   * from the weights file. The plugin must write none of its dims into the code. */
  void (*make_table)(oc_session*, oc_value* weight);
} oc_tables_extension;

#define OC_LAYOUT_EXTENSION "layout"

typedef struct oc_layout_extension {
  /* Says that axis i of the model is axis permutation[i] of `value`, so that an error of the step
   * that computes it can give shapes as the model has them. Does nothing unless the running rewrite
   * made that step. */
  void (*note_permutation)(oc_session*, oc_value* value, const int64_t* permutation, size_t count);
} oc_layout_extension;

#define OC_OPTIONS_EXTENSION "options"

typedef struct oc_options_extension {
  /* Whether the user gave the running plugin the option `key`. If so, it sets `value`. */
  int32_t (*option)(oc_session*, oc_text key, oc_text* value);
} oc_options_extension;

#define OC_WARNINGS_EXTENSION "warnings"

typedef struct oc_warnings_extension {
  /* Shows the user one line about the current node. A repeated line is shown once. */
  void (*warn)(oc_session*, oc_text message);
} oc_warnings_extension;
