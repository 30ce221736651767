// Merges Transposes, and moves them past other data movement towards each other.
#pragma once

#include "onnxconv/plugin.hpp"

onnxconv::sdk::Entries transpose_rewrites();
