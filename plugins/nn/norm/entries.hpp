// What the source files of the plugin give each other.
#pragma once

#include "onnxconv/plugin.hpp"

inline constexpr float default_epsilon = 1e-5F;

onnxconv::sdk::Entries batch_norm_entries();
onnxconv::sdk::Entries group_norm_entries();
