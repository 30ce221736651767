#include "rewrites.hpp"

using namespace fusion;

ONNXCONV_PLUGIN("fusion", no_op_rewrites(), activation_rewrites(), layout_rewrites(),
                chain_entries(), slice_entries(), vulkan_entries());
