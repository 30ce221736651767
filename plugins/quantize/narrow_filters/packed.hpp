// The rewrite that packs narrow filters before they are widened, and its op.
#pragma once

#include "onnxconv/plugin.hpp"

onnxconv::sdk::Entries packed_entries();
