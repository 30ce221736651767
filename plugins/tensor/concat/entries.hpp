// What the source files of the plugin give each other.
#pragma once

#include "onnxconv/plugin.hpp"

onnxconv::sdk::Entries from_sequence_entries();
