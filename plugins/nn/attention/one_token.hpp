// A classifier reads one token of a transformer's result. The steps after the last attention's keys
// and values then need to run for that token alone.
#pragma once

#include "onnxconv/plugin.hpp"

/// Tried on a Gather: moves it before a step that treats each token by itself.
void pick_token_earlier(onnxconv::sdk::Rewriter& node);
