// Bytes for each of our other parsers: NumPy files, test data, the manifest and the weights'
// header.
#include <algorithm>
#include <array>

#include "core/output/manifest.hpp"
#include "onnxconv/runtime/weights.hpp"
#include "sdk/driver/data/npy.hpp"
#include "sdk/driver/data/proto_files.hpp"
#include "tests/fuzz/support.hpp"

namespace {

using namespace onnxconv;

void read_test_data(std::string_view bytes) {
  const auto file = fuzz::as_file(bytes, "input_0.pb");
  for (const int32_t container : {OC_TENSOR, OC_SEQUENCE, OC_MAP, OC_MAP_SEQUENCE}) {
    core::Type type;
    type.element = core::element::float32;
    type.container = container;
    type.key = container == OC_MAP || container == OC_MAP_SEQUENCE ? core::element::int64 : 0;
    type.optional = bytes.size() % 4 == 0 && container != OC_MAP_SEQUENCE;
    fuzz::allow_refusal([&] { driver::read_datum(file, type); });
  }
}

void read_weights(std::string_view bytes) {
  alignas(alignment) std::array<std::byte, 256> aligned{};
  const size_t size = std::min(bytes.size(), aligned.size());
  std::copy_n(reinterpret_cast<const std::byte*>(bytes.data()), size, aligned.begin());
  try {
    const WeightFile file(std::span(aligned).first(size), {"0123", 64});
    file.touch();
    unpack_strings(file.tensor<uint8_t>(0, {64}), {3});
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): how the runtime refuses
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view bytes = fuzz::as_text(data, size);
  fuzz::allow_refusal([&] { driver::serialize_npy(driver::parse_npy(bytes)); });
  fuzz::allow_refusal([&] { core::parse_manifest(bytes); });
  read_test_data(bytes);
  read_weights(bytes);
  return 0;
}
