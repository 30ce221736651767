// What the plugin's other source files register.
#pragma once

#include "onnxconv/plugin.hpp"

/// The rewrite by which a Conv takes over a Pad.
onnxconv::sdk::Entries padding_entries();
/// The private channels-last convolution, and the rewrites that make and extend it.
onnxconv::sdk::Entries channels_last_entries();
/// Pointwise convolutions that spare a Concat before them, or a Split after them, its copy.
onnxconv::sdk::Entries parts_entries();
