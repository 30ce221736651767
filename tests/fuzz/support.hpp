// What the fuzz targets share. Any outcome but a result or a ModelError is a finding.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

#include "core/error.hpp"
#include "core/files.hpp"

namespace onnxconv::fuzz {

inline std::string_view as_text(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

/// Writes the input into a folder of this process's own.
inline std::filesystem::path as_file(std::string_view bytes, const char* name) {
  static const core::ScratchFolder folder(std::filesystem::temp_directory_path());
  std::filesystem::remove(folder.path() / name);  // truncating would wait for the disk
  core::write_file(folder.path() / name, bytes);
  return folder.path() / name;
}

template <class Step>
void allow_refusal(const Step& step) {
  try {
    step();
  } catch (const core::ModelError&) {  // NOLINT(bugprone-empty-catch): a refusal is an answer
  }
}

}  // namespace onnxconv::fuzz
