#include "iteration.hpp"

ONNXCONV_PLUGIN("loop", loop::loop_op(), loop::scan_op(), loop::batched_scan_op());
