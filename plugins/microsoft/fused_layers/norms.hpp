// The simplified, skip and embedding layer norms.
#pragma once

#include "onnxconv/plugin.hpp"

onnxconv::sdk::Entries norm_entries();
