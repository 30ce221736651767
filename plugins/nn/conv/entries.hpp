// What the plugin's other source files register.
#pragma once

#include "onnxconv/plugin.hpp"

/// The private channels-last convolution, and the rewrites that make and extend it.
onnxconv::sdk::Entries channels_last_entries();
