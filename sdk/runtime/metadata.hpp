// Each generated folder has a copy of this file, which #pragma once would take for another.
#ifndef ONNXCONV_RUNTIME_METADATA_HPP
#define ONNXCONV_RUNTIME_METADATA_HPP

#include <optional>
#include <span>
#include <string_view>

namespace onnxconv {

/// The texts that a model's file carries, such as an alphabet or the names of classes, in its
/// order.
struct Metadata {
  struct Entry {
    std::string_view key;
    std::string_view text;
  };

  std::span<const Entry> entries;

  auto begin() const { return entries.begin(); }
  auto end() const { return entries.end(); }

  /// The text of the first entry with this key.
  std::optional<std::string_view> find(std::string_view key) const {
    for (const Entry& entry : entries) {
      if (entry.key == key) return entry.text;
    }
    return std::nullopt;
  }
};

}  // namespace onnxconv

#endif
