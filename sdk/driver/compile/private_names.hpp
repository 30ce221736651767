// Keeps one build of a model apart from all else in a program, by editing its assembly.
//
// A linker keeps one copy of each inline function and template. If that is the one compiled for
// AVX-512, every other caller gets it too. Assembly is the one form that all compilers write for
// all systems, so the C++ names that a build defines get a suffix there.
#pragma once

#include <string>
#include <vector>

namespace onnxconv::driver {

struct PrivateBuild {
  std::vector<std::string> assemblies;
  /// The functions that construct its global variables, by their names in C. The loader would call
  /// them on any processor, so they are taken from it.
  std::vector<std::string> initializers;
};

/// `suffix` must be letters, digits and underscores.
PrivateBuild with_private_names(const std::vector<std::string>& assemblies,
                                const std::string& suffix);

}  // namespace onnxconv::driver
