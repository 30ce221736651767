// What the plugin's other source files register.
#pragma once

#include "onnxconv/plugin.hpp"

onnxconv::sdk::Entries norm_entries();
onnxconv::sdk::Entries diffusion_entries();
onnxconv::sdk::Entries gate_entries();
