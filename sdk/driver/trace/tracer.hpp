// Finds the node at which a model starts to go wrong.
#pragma once

#include <filesystem>
#include <string>

#include "sdk/driver/trace/trials.hpp"

namespace onnxconv::driver {

struct Finding {
  /// "node", "rewrite", "context" or "reference", as docs/verifying.md explains. Empty if tracing
  /// itself failed.
  std::string cause{};
  /// The value that diverges, and its error over its largest element.
  std::string value{};
  double error = 0;
  /// The nodes in question, each by its name or else by that of its first output.
  Names nodes{};
  /// The rewrite with which the value goes wrong, or those among which it is.
  Names rewrites{};
  std::string message{};
};

/// `graph` is that of `whole`. Unless `repro` is empty, the smallest failing case goes there.
Finding trace(const Subject& whole, const SourceGraph& graph, Names outputs, Trials trials,
              const std::filesystem::path& repro);

}  // namespace onnxconv::driver
