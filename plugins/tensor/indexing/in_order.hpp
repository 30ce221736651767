// A Gather or GatherND that takes every entry once, in order, is a Reshape. Exporters write one for
// `mask[arange(batch)[:, None], arange(length)]`.
#pragma once

#include "onnxconv/plugin.hpp"

onnxconv::sdk::Entries in_order_rewrites();
