/* The C interface between onnxconv and its plugins. C++ authors use onnxconv/plugin.hpp instead.
 *
 * A plugin library exports one function, onnxconv_plugin. Structs that start with their size grow
 * only at the end, and the others never change. No exception crosses in either direction: whoever
 * fails marks the session, after which host functions do nothing useful and the plugin returns.
 *
 * Handles stay valid for the whole conversion. Text and arrays that the host returns stay valid
 * until the plugin's callback returns, and the host copies those that it is given.
 */
#ifndef ONNXCONV_ABI_H
#define ONNXCONV_ABI_H

/* NOLINTBEGIN(modernize-*,performance-enum-size): this header is C. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define OC_ABI_VERSION 1

typedef struct oc_session oc_session; /* one call from the host into a plugin */
typedef struct oc_node oc_node;
typedef struct oc_value oc_value;
typedef struct oc_graph oc_graph; /* an inferred body of a control-flow node */

/* Bytes, not terminated. */
typedef struct oc_text {
  const char* data;
  size_t size;
} oc_text;

/* An integer, an expression over symbols, or unknown. Equal expressions have equal numbers. */
enum { OC_DIM_CONSTANT = 0, OC_DIM_UNKNOWN = -1 };
typedef struct oc_dim {
  int64_t constant;   /* 0 unless expression is OC_DIM_CONSTANT */
  int64_t expression; /* one of the two above, or a number that the host gave */
} oc_dim;

/* Comparisons give 0 or 1. RATIO is real division, of which FLOOR, CEIL and TRUNCATE make an
 * integer. Other arithmetic on a ratio, like anything that overflows, gives an unknown dim.
 * The three TO operations round or wrap a number as a tensor of that type does, and UNROUNDED takes
 * them out of an expression again. */
enum {
  OC_ADD,
  OC_MULTIPLY,
  OC_FLOOR_DIV,
  OC_TRUNCATED_DIV,
  OC_MIN,
  OC_MAX,
  OC_BROADCAST,
  OC_EQUAL,
  OC_LESS,
  OC_RATIO,
  OC_FLOOR,
  OC_CEIL,
  OC_TRUNCATE,
  OC_TO_INT32,
  OC_TO_FLOAT32,
  OC_TO_FLOAT64,
  OC_UNROUNDED
};

enum { OC_TENSOR, OC_SEQUENCE, OC_MAP, OC_MAP_SEQUENCE };
typedef struct oc_type {
  int32_t element; /* a TensorProto.DataType */
  int32_t container;
  int32_t key; /* of a map */
  int32_t optional;
  int64_t rank; /* -1 if unknown. A sequence has the shape that all its tensors share. */
  const oc_dim* dims;
} oc_type;

typedef struct oc_element_info {
  size_t size;
  size_t bytes;    /* in a constant, where elements narrower than a byte take a whole one */
  oc_text name;    /* as in ONNX text */
  oc_text spelled; /* in generated code */
} oc_element_info;

typedef struct oc_value_info {
  size_t size;
  oc_text name;
  oc_type type;
  const void* constant;   /* the elements if they are known (oc_text for strings), or null */
  const oc_dim* symbolic; /* the elements if they are expressions, or null */
  int32_t learned;        /* whether retraining may change the constant */
  int32_t is_output;      /* of its graph */
  int32_t has_one_user;   /* which rewrites may look at, and it is no output */
  oc_node* producer;      /* null for inputs and constants, and where rewrites must not look */
  int32_t is_exact;       /* whether its last bits reach an op that is OC_DISCONTINUOUS */
} oc_value_info;

typedef struct oc_node_info {
  size_t size;
  oc_text op; /* "Add" in the default domain, and "DOMAIN::Op" in others */
  int64_t opset;
  size_t input_count;
  oc_value* const* inputs; /* null where left out */
  size_t output_count;
  oc_value* const* outputs; /* null where left out */
  uint64_t traits;
} oc_node_info;

typedef struct oc_graph_info {
  size_t size;
  size_t input_count;
  oc_value* const* inputs;
  size_t output_count;
  oc_value* const* outputs;
} oc_graph_info;

/* A single integer, float or string is a list of one. */
enum { OC_ABSENT, OC_INTS, OC_FLOATS, OC_STRINGS, OC_CONSTANT, OC_TYPE, OC_GRAPH };
typedef struct oc_attribute {
  oc_text name;
  int64_t kind;
  size_t count;
  /* int64_t, float, oc_text, oc_value* or oc_type. A graph gives the oc_type that each of its
   * inputs declares. */
  const void* items;
} oc_attribute;

/* An elementwise op as code over its inputs $0, $1, ..., and the kernel headers that this needs. */
typedef struct oc_expression {
  oc_text text;    /* empty if there is none */
  oc_text kernels; /* for use_kernel, separated by spaces */
} oc_expression;

typedef struct oc_formula_info {
  size_t size;
  size_t operations; /* the ops that were fused into it, an equal one counted once */
  size_t operand_count;
  const size_t* operands; /* the K of each $K in it */
} oc_formula_info;

/* What `compose` makes of its parts. */
enum {
  OC_TERM_CALL,        /* callee, arguments... */
  OC_TERM_LIST,        /* items..., in braces */
  OC_TERM_OPTION,      /* name, value: a designated initializer */
  OC_TERM_ITEM,        /* tensor: its only element */
  OC_TERM_NUMBER,      /* literal */
  OC_TERM_OPERATOR,    /* sign, operands...: before one, or between several */
  OC_TERM_FORMULA,     /* code over $0, $1, ... A formula that the host gave stays as it is. */
  OC_TERM_SUBSTITUTED, /* formula, formulas...: the first, with the others in place of its $K */
  OC_TERM_FUNCTION,    /* formula, $0, $1, ...: a function object with those parameters */
  OC_TERM_IMPLIED      /* name, value: an option that is written only where equal blocks differ */
};

/* How generated code refers to a value. */
enum {
  OC_CODE_OPERAND, /* an expression, moved from at the last use */
  OC_CODE_PEEK,    /* an expression, never moved from */
  OC_CODE_ELEMENTS /* the elements of a literal or symbolic value with commas between, or empty */
};

enum { OC_LINE, OC_LINE_OPENS, OC_LINE_OPENS_LOOP, OC_LINE_CLOSES, OC_LINE_CLOSES_AND_OPENS };

typedef struct oc_host {
  size_t size;
  /* An optional ability of a later host, or null. */
  const void* (*extension)(oc_session*, oc_text name);

  /* Marks the session as failed. The host adds the node to the message. */
  void (*fail)(oc_session*, oc_text message);
  int32_t (*failed)(oc_session*);

  /* Reading. The caller sets `size` in an info struct, and the host fills no more than that. */
  void (*element_info)(oc_session*, int32_t element, oc_element_info*);
  void (*value_info)(oc_session*, oc_value*, oc_value_info*);
  void (*node_info)(oc_session*, oc_node*, oc_node_info*);
  void (*graph_info)(oc_session*, oc_graph*, oc_graph_info*);
  /* One node for each use, and null where rewrites must not look. */
  oc_node* const* (*users)(oc_session*, oc_value*, size_t* count);
  /* An attribute that extract_config does not ask for is an error. */
  oc_attribute (*attribute)(oc_session*, oc_node*, oc_text name);
  /* As plain C++, which a large formula does not have: see `formula`. */
  oc_expression (*expression)(oc_session*, oc_node*);

  /* Dims. A unary operation ignores b. */
  oc_dim (*dim_apply)(oc_session*, int32_t operation, oc_dim a, oc_dim b);
  oc_text (*dim_text)(oc_session*, oc_dim);

  /* New values, named after `like` if that is not null. new_constant gives the zeroed elements to
   * fill in `data`, and new_alias shares the elements of `like` under another shape. */
  oc_value* (*new_constant)(oc_session*, const oc_type*, oc_value* like, void** data);
  oc_value* (*new_strings)(oc_session*, const oc_type*, const oc_text* elements);
  oc_value* (*new_symbolic)(oc_session*, const oc_type*, const oc_dim* elements);
  oc_value* (*new_alias)(oc_session*, const oc_type*, oc_value* like);

  /* In infer_types, about the session's node. infer_graph may be repeated: the last call counts.
   * inline_graph replaces the node by one of its bodies. */
  void (*set_output_type)(oc_session*, size_t output, const oc_type*);
  oc_graph* (*infer_graph)(oc_session*, oc_text attribute, const oc_type* inputs, size_t count);
  void (*inline_graph)(oc_session*, oc_text attribute, oc_value* const* inputs, size_t count);

  /* In fold and in rewrites: every use of `old_value` becomes one of `new_value`. */
  void (*replace)(oc_session*, oc_value* old_value, oc_value* new_value);
  /* In rewrites: adds and infers a node, named after `like` or the session's node. With an empty
   * op it copies the op, the opset and the attributes of `like`, and then sets those given. */
  oc_node* (*new_node)(oc_session*, const oc_node_info*, const oc_attribute*, size_t count,
                       oc_node* like);

  /* In expression. */
  void (*set_expression)(oc_session*, oc_text text);
  /* In emit and expression. Unless it names a file of its own, the plugin NAME gets NAME.hpp. */
  void (*use_kernel)(oc_session*, oc_text file);

  /* Pieces of code. They may hold marks that the host resolves later: join them, never edit them.
   */
  oc_text (*value_code)(oc_session*, oc_value*, int32_t form);
  oc_text (*dim_code)(oc_session*, oc_dim);
  oc_text (*type_code)(oc_session*, const oc_type*);
  oc_text (*literal_code)(oc_session*, int32_t element, const void* data);
  oc_text (*new_variable)(oc_session*, oc_text name);

  /* In emit. define declares one variable, or unpacks a tuple in which null skips an entry. With no
   * expression it declares one to be assigned later. */
  void (*define)(oc_session*, oc_value* const* values, size_t count, oc_text expression);
  void (*write_line)(oc_session*, oc_text code, int32_t kind);
  oc_graph* (*node_graph)(oc_session*, oc_text attribute);
  void (*write_graph)(oc_session*, oc_graph*);

  /* Hosts of the first release end here: check `size`. */

  /* A piece of code whose structure the host knows, and which it prints last. Equal parts give
   * equal pieces, which stay valid for the whole conversion if they are copied. */
  oc_text (*compose)(oc_session*, int32_t term, const oc_text* parts, size_t count);
  /* A node's expression, as such a piece. */
  oc_expression (*formula)(oc_session*, oc_node*);
  void (*formula_info)(oc_session*, oc_text formula, oc_formula_info*);
} oc_host;

enum {
  OC_RANDOM = 1,         /* never merged with its twin or moved to load time */
  OC_AT_LOAD_TIME = 2,   /* moved to load time even if its result is larger than its operands */
  OC_ELEMENTWISE = 4,    /* a result's element is computed from one element of each operand */
  OC_MOVES_DATA = 8,     /* a result's element is an element of an operand, or padding */
  OC_DISCONTINUOUS = 16, /* the last bit of a float operand can decide the answer */
  OC_ANY_FLOAT = 32,     /* means the same with float32 for each 16-bit operand and result */
  OC_ANY_LAYOUT = 64,    /* elementwise with NumPy's broadcasting, and blind to the order of axes */
  OC_SELECTS = 128,      /* moves only its first operand's data, which may be 8-bit codes */
  OC_RESHAPES = 256,     /* selects all the elements, in their order */
  OC_FOLLOWS_LAYOUT = 512 /* a rewrite of its plugin moves a Transpose past it */
};

/* The callbacks get the op's `data`, and what extract_config returned. Optional ones may be null.
 */
typedef struct oc_op {
  size_t size;
  const char* op; /* as in oc_node_info */
  int64_t first_opset;
  int64_t last_opset;
  uint64_t traits;
  const void* data;
  void* (*extract_config)(oc_session*, oc_node*, const void* data);
  void (*destroy_config)(void* config);
  void (*infer_types)(oc_session*, oc_node*, const void* config);
  void (*fold)(oc_session*, oc_node*, const void* config); /* optional */
  void (*emit)(oc_session*, oc_node*, const void* config); /* optional if fold never declines */
  void (*expression)(oc_session*, oc_node*, const void* config); /* optional */
  oc_dim (*flops)(oc_session*, oc_node*, const void* config);    /* optional, for profiles */
  /* Optional: the traits that this node has besides `traits`. */
  uint64_t (*node_traits)(oc_session*, oc_node*, const void* config);
} oc_op;

/* Stages run in ascending order, each until none of its rewrites changes the graph. */
typedef struct oc_rewrite {
  size_t size;
  const char* name;
  const char* op; /* the op of the nodes that it is tried on, or "" for all */
  int64_t stage;
  const void* data;
  void (*apply)(oc_session*, oc_node*, const void* data);
} oc_rewrite;

/* A source file, which generated code includes as "onnxconv/kernels/NAME". */
typedef struct oc_kernel {
  const char* name;
  oc_text text;
} oc_kernel;

/* devices.h defines these. */
typedef struct oc_lowering oc_lowering;
typedef struct oc_target oc_target;

/* Everything in it lives as long as the library. */
typedef struct oc_plugin {
  uint32_t abi_version;
  size_t size;
  const char* name;
  size_t op_count;
  const oc_op* const* ops;
  size_t rewrite_count;
  const oc_rewrite* const* rewrites;
  size_t kernel_count;
  const oc_kernel* kernels;

  /* Plugins of the first release end here. */

  size_t lowering_count;
  const oc_lowering* const* lowerings;
  size_t target_count;
  const oc_target* const* targets;
} oc_plugin;

/* The entry point. The table outlives the library. */
__attribute__((visibility("default"))) const oc_plugin* onnxconv_plugin(const oc_host* host);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,performance-enum-size) */

#endif
