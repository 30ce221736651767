/* The C interface of a model that was converted with --c-api. NAME_c.h declares the model's one
 * function, NAME_c_api, which gives an onnxconv_api. This header is the same for every model.
 *
 * A function that fails returns NULL or false, and writes why into `error` unless that is NULL. No
 * exception leaves any of them. A handle works only with the onnxconv_api that made it.
 */
#ifndef ONNXCONV_RUNTIME_C_API_H
#define ONNXCONV_RUNTIME_C_API_H

/* NOLINTBEGIN(modernize-*): this header is C. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ONNXCONV_C_API_VERSION 5
#define ONNXCONV_MAX_RANK 10

/* Element types have ONNX's numbers, also those that are not named here. An element that is
 * narrower than a byte takes a whole one. */
enum {
  ONNXCONV_FLOAT = 1,
  ONNXCONV_UINT8 = 2,
  ONNXCONV_INT8 = 3,
  ONNXCONV_UINT16 = 4,
  ONNXCONV_INT16 = 5,
  ONNXCONV_INT32 = 6,
  ONNXCONV_INT64 = 7,
  ONNXCONV_STRING = 8,
  ONNXCONV_BOOL = 9,
  ONNXCONV_FLOAT16 = 10,
  ONNXCONV_DOUBLE = 11,
  ONNXCONV_UINT32 = 12,
  ONNXCONV_UINT64 = 13,
  ONNXCONV_BFLOAT16 = 16
};

/* A value that is no tensor has one of these as its `element`. Its rank is 1, its dim counts its
 * parts, and its data is an onnxconv_tensor for each. Releasing an output frees its parts too. */
enum {
  /* The parts are its items: tensors or maps. */
  ONNXCONV_SEQUENCE = 256,
  /* Two parts of rank 1: the keys, and their values. */
  ONNXCONV_MAP = 257,
  /* One part, or none. */
  ONNXCONV_OPTIONAL = 258
};

/* An element of type ONNXCONV_STRING. */
typedef struct onnxconv_string {
  const char* data;
  size_t size;
} onnxconv_string;

/* Dense elements in row-major order. */
typedef struct onnxconv_tensor {
  int32_t element;
  int32_t rank;
  int64_t dims[ONNXCONV_MAX_RANK];
  const void* data;
  /* What `release` frees. It is NULL in a tensor of the caller's. */
  void* owner;
} onnxconv_tensor;

/* An input or an output of the model. A rank or a dim is -1 if it is known only at run time. */
typedef struct onnxconv_port {
  const char* name;
  int32_t element;
  int32_t rank;
  int64_t dims[ONNXCONV_MAX_RANK];
} onnxconv_port;

/* One of the metadata_props of the model's file. A zero byte follows each string. */
typedef struct onnxconv_metadata {
  onnxconv_string key;
  onnxconv_string text;
} onnxconv_metadata;

typedef struct onnxconv_error {
  char message[400];
} onnxconv_error;

/* The weights. Threads may share a model. */
typedef struct onnxconv_model onnxconv_model;
/* Scratch memory and threads for calls to one model, one call at a time. */
typedef struct onnxconv_context onnxconv_context;
/* What one call of a model that was converted with --state hands to the next, one call at a time.
 */
typedef struct onnxconv_state onnxconv_state;

/* Later versions only add members at the end. */
typedef struct onnxconv_api {
  uint32_t version;
  const char* name;
  size_t input_count;
  const onnxconv_port* inputs;
  size_t output_count;
  const onnxconv_port* outputs;

  /* Reads the weights file into memory of the model's own. A NULL path stands for the weights of
   * --embed-weights. Each way to load checks the file's checksum. */
  onnxconv_model* (*load_file)(const char* path, onnxconv_error* error);
  /* Borrows the file's bytes, which must start at a multiple of 64, until the model and its
   * contexts are destroyed. */
  onnxconv_model* (*load_memory)(const void* bytes, size_t size, onnxconv_error* error);
  /* The model's contexts keep working. Does nothing with NULL. */
  void (*destroy_model)(onnxconv_model* model);

  /* `threads` counts the caller's. */
  onnxconv_context* (*create_context)(const onnxconv_model* model, int32_t threads,
                                      onnxconv_error* error);
  /* Outputs stay valid. Does nothing with NULL. */
  void (*destroy_context)(onnxconv_context* context);
  /* Reads the weights into memory, and takes `bytes` of scratch memory, so that the first call need
   * not. `onnxconv bench` prints a size that suffices. */
  bool (*prepare)(onnxconv_context* context, size_t bytes, onnxconv_error* error);

  /* Runs the model. Inputs are borrowed for the call, and never written to. Each of `outputs` is
   * overwritten, and must be released. After a failure they are all zero. */
  bool (*run)(onnxconv_context* context, const onnxconv_tensor* inputs, size_t input_count,
              onnxconv_tensor* outputs, size_t output_count, onnxconv_error* error);
  /* Frees an output, on any thread, and sets it to zero. Does nothing with one that has no owner.
   */
  void (*release)(onnxconv_tensor* output);

  /* From version 2 on. */

  /* Maps the weights file, so that processes share its memory. Nothing may write to the file until
   * the model and its contexts are destroyed: replace it only by renaming another over it. */
  onnxconv_model* (*map_file)(const char* path, onnxconv_error* error);
  /* Gives the memory that no output uses back to the system now. Does nothing with NULL. */
  void (*trim)(onnxconv_context* context);

  /* From version 3 on. */

  /* Sets `entry` to the one at `index`, in the file's order. Gives false if there are no more. */
  bool (*metadata)(size_t index, onnxconv_metadata* entry);

  /* From version 4 on. */

  /* A model that was converted with --state needs `run_with_state` in place of `run`. Its state is
   * among neither `inputs` nor `outputs`. This gives one as it is before the first call, which
   * stays valid past the end of the model. It fails for any other model. */
  onnxconv_state* (*create_state)(const onnxconv_model* model, onnxconv_error* error);
  /* A copy is cheap, and goes on by itself. */
  onnxconv_state* (*copy_state)(const onnxconv_state* state, onnxconv_error* error);
  /* These two do nothing with NULL. */
  void (*reset_state)(onnxconv_state* state);
  void (*destroy_state)(onnxconv_state* state);
  /* As `run`, and updates the state. A call that fails on the types or shapes of its inputs leaves
   * the state as it was. After any other failure, the state must be reset. */
  bool (*run_with_state)(onnxconv_context* context, onnxconv_state* state,
                         const onnxconv_tensor* inputs, size_t input_count,
                         onnxconv_tensor* outputs, size_t output_count, onnxconv_error* error);

  /* From version 5 on. */

  /* The type of one of `inputs` or `outputs` as ONNX Runtime writes it, such as "tensor(float)" or
   * "seq(map(int64,tensor(float)))". NULL for any other port. */
  const char* (*type_of)(const onnxconv_port* port);
} onnxconv_api;
/* NOLINTEND(modernize-*) */

#endif
