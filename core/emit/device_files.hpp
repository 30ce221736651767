// What the folder of a model has only if that runs on a device. Its steps are in `record`, and each
// `forward` calls that and submits the commands.
#pragma once

#include <string>

#include "core/emit/generated.hpp"
#include "core/emit/program.hpp"

namespace onnxconv::core {

/// The result with the plain ports as the `forward` for tensors of the host has them.
Generated with_host_ports(Generated generated);

/// For NAME.hpp: the constructors, and the definitions of those for NAME_weights.hpp.
std::string declare_device_constructors(const Generated& generated, bool embedded);
std::string define_device_constructors(const Generated& generated);

/// NAME_calls.hpp.
std::string print_calls(const Generated& generated);

/// Adds NAME_shaders.hpp and the file of each shader, if the program has any. Gives their texts.
std::string add_shader_files(Generated& generated, const Program& program, const oc_target& target);

}  // namespace onnxconv::core
