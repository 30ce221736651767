// Between the two parts of onnxconv::driver: the library that a program links, which needs only the
// standard library, and the converter, which that loads.
#pragma once

#include <optional>
#include <string_view>

#include "onnxconv/driver.hpp"

namespace onnxconv::driver {

struct Request {
  std::filesystem::path file;
  /// In place of the file's.
  std::optional<std::string_view> bytes;
  std::filesystem::path folder;
  std::vector<std::string> options;
};

/// All that the converter exports.
extern "C" [[gnu::visibility("default")]] void onnxconv_driver_entry(const Request& request,
                                                                     Result& result);

}  // namespace onnxconv::driver
