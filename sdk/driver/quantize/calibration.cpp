#include "sdk/driver/quantize/calibration.hpp"

#include <cstring>
#include <fstream>
#include <random>

#include "core/error.hpp"
#include "sdk/driver/system/process.hpp"
#include "sdk/driver/system/progress.hpp"

namespace onnxconv::driver::quantize {
namespace {

// For each source, over all samples.
constexpr size_t most_windows = 6144;

// One sample's value of a source.
class Image {
 public:
  Image(const Array& array, const Source& source)
      : source_(source),
        data_(reinterpret_cast<const float*>(array.bytes.data())),
        positions_(static_cast<int64_t>(element_count(array)) / source.channels) {
    for (size_t axis = 0; axis < source.kernel.size(); ++axis) {
      sizes_.push_back(array.dims[axis + 2]);
      plane_ *= sizes_.back();
      const int64_t reach = (source.kernel[axis] - 1) * source.dilations[axis];
      corners_.push_back(sizes_.back() + source.pads[axis] +
                         source.pads[axis + source.kernel.size()] - reach);
    }
  }

  int64_t positions() const { return positions_; }

  // At a stride of 1.
  int64_t windows() const {
    int64_t count = positions_ == 0 ? 0 : positions_ / plane_;
    for (const int64_t corners : corners_) {
      count *= std::max<int64_t>(corners, 0);
    }
    return count;
  }

  bool is_tame() const {
    return (Eigen::Map<const Row>(data_, positions_ * source_.channels).abs() < 1e9F).all();
  }

  void widen_ranges(Observed::Half& half) const {
    const int64_t channels = source_.channels;
    for (int64_t first = 0; first < positions_; first += plane_) {
      const Eigen::Map<const Matrix> planes(data_ + first * channels, channels, plane_);
      half.lows = half.lows.min(planes.rowwise().minCoeff().transpose().array());
      half.highs = half.highs.max(planes.rowwise().maxCoeff().transpose().array());
    }
  }

  void copy_window(int64_t window, float* to) const {
    const int64_t taps = source_.taps();
    for (int64_t tap = 0; tap < taps; ++tap) {
      int64_t rest = window;
      int64_t rest_of_tap = tap;
      int64_t offset = 0;
      int64_t stride = 1;
      bool inside = true;
      for (size_t axis = sizes_.size(); axis-- > 0;) {
        const int64_t place = rest % corners_[axis] - source_.pads[axis] +
                              rest_of_tap % source_.kernel[axis] * source_.dilations[axis];
        inside = inside && place >= 0 && place < sizes_[axis];
        offset += place * stride;
        stride *= sizes_[axis];
        rest /= corners_[axis];
        rest_of_tap /= source_.kernel[axis];
      }
      for (int64_t c = 0; c < source_.channels; ++c) {
        to[c * taps + tap] = inside ? data_[(rest * source_.channels + c) * plane_ + offset] : 0;
      }
    }
  }

 private:
  const Source& source_;
  const float* data_;
  int64_t positions_;
  int64_t plane_ = 1;
  Shape sizes_;
  Shape corners_;
};

void observe(const Image& image, size_t sample, size_t samples, Observed& seen) {
  Observed::Half& half = seen.halves[sample % 2];
  seen.positions += static_cast<double>(image.positions()) / static_cast<double>(samples);
  seen.is_tame = seen.is_tame && image.is_tame();
  image.widen_ranges(half);
  const size_t share = (sample + 1) * most_windows / samples - sample * most_windows / samples;
  const int64_t all = image.windows();
  const int64_t count = std::min(all, static_cast<int64_t>(share));
  std::mt19937_64 random(sample);
  std::ofstream file(half.windows, std::ios::binary | std::ios::app);
  Row window(seen.width);
  for (int64_t i = 0; i < count; ++i) {
    const int64_t first = i * all / count;
    const auto choices = static_cast<uint64_t>((i + 1) * all / count - first);
    image.copy_window(first + static_cast<int64_t>(random() % choices), window.data());
    file.write(reinterpret_cast<const char*>(window.data()), seen.width * int64_t{sizeof(float)});
  }
  if (!file.flush())
    core::refuse("cannot write {}: {}", half.windows.string(), std::strerror(errno));
  seen.windows += count;
}

}  // namespace

void Observed::read(const Half& half, const std::function<void(const Matrix&)>& visit) const {
  constexpr int64_t rows = 128;
  const int64_t row_bytes = width * int64_t{sizeof(float)};
  Matrix block(rows, width);
  for (std::ifstream file(half.windows, std::ios::binary); file;) {
    file.read(reinterpret_cast<char*>(block.data()), rows * row_bytes);
    block.conservativeResize(file.gcount() / row_bytes, width);
    if (block.rows() > 0) visit(block);
  }
}

std::vector<Observed> calibrate(const Program& watching, const std::vector<Source>& sources,
                                const Samples& samples, const Workshop& workshop) {
  std::vector<Observed> observed(sources.size());
  for (size_t i = 0, number = 0; i < sources.size(); ++i) {
    observed[i].width = sources[i].channels * sources[i].taps();
    for (Observed::Half& half : observed[i].halves) {
      half = {Row::Zero(sources[i].channels), Row::Zero(sources[i].channels),
              workshop.settings.scratch / fmt::format("windows_{}", number++)};
    }
  }
  const size_t first = samples.held_out();
  const size_t count = samples.size() - first;
  Progress progress("calibrating", count);
  for (size_t sample = 0; sample < count; ++sample) {
    const auto take = [&](size_t, const harness::Reply& reply) {
      if (!reply.failure.empty())
        core::refuse("{}: {}", samples.name(first + sample), reply.failure);
      const std::span values = std::span(reply.outputs).last(sources.size());
      run_jobs(sources.size(), workshop.workers(), [&](size_t i) {
        observe(Image(values[i].arrays.front(), sources[i]), sample, count, observed[i]);
      });
    };
    watching.run(1, [&](size_t) { return samples.read(first + sample); }, take);
    progress.advance();
  }
  return observed;
}

}  // namespace onnxconv::driver::quantize
