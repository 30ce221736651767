#include "sdk/driver/quantize/ranges.hpp"

#include <algorithm>
#include <array>
#include <limits>

namespace onnxconv::driver::quantize {
namespace {

constexpr float top = 255;

// A range, as a multiple of the largest number seen. Below 1 it clips, and above it leaves room.
constexpr std::array reaches{0.6F, 0.7F, 0.85F, 1.0F, 1.2F, 1.5F, 2.0F};
// The least error that a channel's step is made to cause, as a multiple of the typical one. A
// larger step leaves room for a channel that was quiet, and keeps its weights from rounding to
// nothing.
constexpr std::array floors{0.3F, 0.6F, 1.0F, 2.0F};

// Rounding errors cancel over many positions and clipping does not. It also grows with inputs that
// are unlike the samples.
constexpr float clip_weight = 3;

class Chooser {
 public:
  Chooser(const Source& source, const Moments& moments, const std::vector<const Matrix*>& layers)
      : source_(source), moments_(moments), layers_(layers), gains_(Row::Zero(source.channels)) {
    for (const Matrix* weights : layers) {
      const int64_t outputs = weights->rows() / source.groups;
      Row own(moments.squares.size());
      for (int64_t group = 0; group < source.groups; ++group) {
        own.segment(group * weights->cols(), weights->cols()) =
            weights->middleRows(group * outputs, outputs).colwise().squaredNorm();
      }
      const float energy = (own * moments.squares).sum();
      shares_.push_back(std::isnormal(energy) ? 1 / energy : 1);
      gains_ += shares_.back() *
                own.reshaped<Eigen::ColMajor>(source.taps(), source.channels).colwise().sum();
    }
    gains_ = gains_.max(1e-8F * gains_.mean()).max(1e-30F);
  }

  Ranges tight(const Row& lows, const Row& highs) const {
    const auto with_zeros = [&](const Row& zeros) {
      const auto step = [](const Row& reach, const Row& codes) -> Row {
        return reach / codes.max(0.5F);
      };
      return Ranges{step(highs, top - zeros).max(step(-lows, zeros)), zeros};
    };
    if (!source_.is_padded()) {
      const Row widths = highs - lows;
      // A channel that was always zero gets the others' zero point.
      const float usual = widths.sum() > 0 ? -lows.sum() / widths.sum() : 0;
      return with_zeros((top * (widths > 0).select(-lows / widths, usual)).round());
    }
    Ranges best;
    float least = std::numeric_limits<float>::infinity();
    for (int zero = 0; zero <= 255; ++zero) {
      const Ranges ranges = with_zeros(Row::Constant(lows.size(), static_cast<float>(zero)));
      const float error = (gains_ * ranges.steps.square()).sum();
      if (zero > 0 && error >= least) continue;
      least = error;
      best = ranges;
    }
    return best;
  }

  Ranges adjusted(const Ranges& tight, float reach, float floor) const {
    const float typical = (gains_ * tight.steps.square()).mean();
    const Row least = floor * (typical / gains_).sqrt();
    return {(reach * tight.steps.max(least)).max(1e-12F).min(1e12F), tight.zeros};
  }

  // The squared errors that rounding and clipping these windows cause in the results.
  double input_error(const Matrix& windows, const Ranges& ranges) const {
    const Row lowest = -ranges.zeros * ranges.steps;
    const Row highest = (top - ranges.zeros) * ranges.steps;
    const Row noise = ranges.steps.square() / 12;

    Row errors = Row::Zero(windows.cols());
    for (const auto& window : windows.rowwise()) {
      const auto x = window.array();
      errors += x.square().min(noise) + clip_weight * (x - x.max(lowest).min(highest)).square();
    }
    return (errors * gains_).sum();
  }

  // The same for the rounding of the weights, in one window. Feedback saves a part of it.
  double weights_error(const Ranges& ranges) const {
    constexpr double left_by_feedback = 0.3;
    const Row steps = by_column(ranges.steps, source_.taps());
    const Row codes = moments_.squares / steps.square();
    double error = 0;
    for (size_t i = 0; const Matrix* weights : layers_) {
      const int64_t depth = weights->cols();
      const int64_t outputs = weights->rows() / source_.groups;
      for (int64_t group = 0; group < source_.groups; ++group) {
        const auto scaled = weights->middleRows(group * outputs, outputs).array().abs().rowwise() *
                            steps.segment(group * depth, depth);
        error += double{shares_[i]} * (scaled.rowwise().maxCoeff() / 127).square().sum() / 12 *
                 codes.segment(group * depth, depth).sum();
      }
      ++i;
    }
    return left_by_feedback * error;
  }

 private:
  const Source& source_;
  const Moments& moments_;
  const std::vector<const Matrix*>& layers_;
  // Each layer counts by its error over its result.
  std::vector<float> shares_;
  // What a channel's squared error adds to that.
  Row gains_;
};

}  // namespace

Row by_column(const Row& by_channel, int64_t taps) {
  return by_channel.replicate(taps, 1).reshaped().transpose();
}

Ranges choose_ranges(const Source& source, const Observed& observed, const Moments& moments,
                     const std::vector<const Matrix*>& layers) {
  const Chooser chooser(source, moments, layers);
  const auto& [even, odd] = observed.halves;
  const Ranges whole = chooser.tight(even.lows.min(odd.lows), even.highs.max(odd.highs));
  struct Candidate {
    float reach;
    float floor;
    double error;
  };
  std::vector<Candidate> candidates;
  for (const float floor : floors) {
    const double error = chooser.weights_error(chooser.adjusted(whole, 1, floor));
    for (const float reach : reaches) {
      candidates.push_back({reach, floor, error * static_cast<double>(observed.windows)});
    }
  }
  // Ranges never clip the samples that they come from, so each half tries those of the other.
  const auto middle_taps = Eigen::seqN(source.taps() / 2, source.channels, source.taps());
  for (const auto& [seen, unseen] : {std::pair{&even, &odd}, {&odd, &even}}) {
    const Ranges tight = chooser.tight(seen->lows, seen->highs);
    observed.read(*unseen, [&](const Matrix& windows) {
      const Matrix pixels = windows(Eigen::placeholders::all, middle_taps);
      for (auto& [reach, floor, error] : candidates) {
        error += chooser.input_error(pixels, chooser.adjusted(tight, reach, floor));
      }
    });
  }
  const Candidate best = std::ranges::min(candidates, {}, &Candidate::error);
  return chooser.adjusted(whole, best.reach, best.floor);
}

}  // namespace onnxconv::driver::quantize
