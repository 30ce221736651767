// A linker takes from a static library only what something uses.
#include "net_c.h"

const onnxconv_api* entry() { return net_c_api(); }
