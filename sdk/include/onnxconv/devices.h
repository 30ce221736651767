/* The part of the C interface for devices other than the CPU. C++ authors use sdk/lowering.hpp. */
#ifndef ONNXCONV_DEVICES_H
#define ONNXCONV_DEVICES_H

/* NOLINTBEGIN(modernize-*): this header is C. */
#include "onnxconv/abi.h"

/* What `--device NAME` needs to know. The namespace of its code is onnxconv::NAME, and
 * docs/devices.md lists what its runtime must define there. */
struct oc_target {
  size_t size;
  const char* name;
  /* Bit E is set if it can hold tensors of the TensorProto.DataType E. */
  uint64_t elements;
  /* The ops that copy a tensor to it and from it. */
  const char* upload;
  const char* download;
  /* How the file of a shader ends, and the C++ that defines the shader {name} from its {file}. */
  const char* shader_suffix;
  const char* shader_definition;
  /* The kernel file that a folder's CMakeLists.txt includes, to build the shaders. */
  const char* build_script;
};

/* How an op runs on a device. Inference and folding stay with the op. */
struct oc_lowering {
  size_t size;
  const char* device;
  const char* op; /* as in oc_node_info, or "" for any that has no lowering of its own */
  /* Bit K is set if input K, or output K, is on the host. */
  uint64_t host_inputs;
  uint64_t host_outputs;
  const void* data;
  /* Optional: whether it serves this node. */
  int32_t (*supports)(oc_session*, oc_node*, const void* data);
  /* Null for the op's own emit. */
  void (*emit)(oc_session*, oc_node*, const void* data);
};

#define OC_DEVICES_EXTENSION "devices"

typedef struct oc_devices_extension {
  /* The device that the model is converted for, or nothing for the CPU. */
  oc_text (*target)(oc_session*);
  /* From stage::pack on: whether a node is placed there. */
  int32_t (*is_on_device)(oc_session*, oc_node*);
  /* In emit: adds a shader to the folder, unless it has that text, and gives the code for it. */
  oc_text (*add_shader)(oc_session*, oc_text name, oc_text text);
  /* The text of a kernel file, or nothing if no plugin has it. */
  oc_text (*kernel_text)(oc_session*, oc_text file);
  /* A formula as C++, one piece for each of its ops, and the result last. In those, $K is an
   * operand and @K the result of piece K. */
  const oc_text* (*formula_steps)(oc_session*, oc_text formula, size_t* count);
} oc_devices_extension;

/* NOLINTEND(modernize-*) */

#endif
