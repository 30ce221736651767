// What the plugin's source files share.
#pragma once

#include "onnxconv/plugin.hpp"

/// The private ops Narrow and Widen, and the rewrites by which ops on 16-bit floats calculate in
/// float32.
onnxconv::sdk::Entries widening_entries();
