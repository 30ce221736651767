// Reads handwritten digits with a converted model, and draws them above its predictions.
#include <algorithm>
#include <cstdint>
#include <exception>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "digits.hpp"

namespace {

using onnxconv::View;

constexpr int64_t side = 8;
constexpr int64_t classes = 10;
constexpr int64_t images_per_row = 5;

struct Samples {
  std::vector<int64_t> labels;
  std::vector<float> pixels;  // from 0 to 1
};

// Each line holds a label, and then the pixels from 0 to 16.
Samples read_samples(const std::string& path) {
  Samples samples;
  std::ifstream file(path);
  for (int64_t label = 0; file >> label;) {
    samples.labels.push_back(label);
    float ink = 0;
    for (int64_t i = 0; i < side * side && file >> ink; ++i) {
      samples.pixels.push_back(std::clamp(ink / 16, 0.0F, 1.0F));
    }
  }
  if (samples.labels.empty()) throw std::runtime_error("found no samples in " + path);
  return samples;
}

// Draws the images from `first` up to `last` side by side, two characters to a pixel.
void draw(const View<float>& images, int64_t first, int64_t last) {
  constexpr std::string_view shades = " .:+*#@";
  for (int64_t y = 0; y < side; ++y) {
    for (int64_t image = first; image < last; ++image) {
      for (const float ink : images.part((image * side + y) * side, {side})) {
        std::cout << std::string(2, shades[static_cast<size_t>(ink * (shades.size() - 1))]);
      }
    }
    std::cout << '\n';
  }
}

// Prints the likeliest digit with its probability, and returns that digit.
int64_t report(const View<float>& probabilities) {
  const float* best = std::max_element(probabilities.begin(), probabilities.end());
  const int64_t digit = best - probabilities.begin();
  std::cout << "   " << digit << std::fixed << std::setprecision(1) << std::setw(7) << 100 * *best
            << "%    ";
  return digit;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) {
    std::cerr << "usage: read_digits WEIGHTS SAMPLES\n";
    return 2;
  }
  const Samples samples = read_samples(argv[2]);
  const int64_t count = std::ssize(samples.labels);

  // This is all that it takes to use the model.
  const onnxconv::models::Digits model(argv[1]);
  onnxconv::Context ctx;
  const View<float> images(samples.pixels, {count, 1, side, side});
  const onnxconv::Tensor<float> probabilities = model.forward(ctx, images);

  int64_t right = 0;
  for (int64_t first = 0; first < count; first += images_per_row) {
    const int64_t last = std::min(first + images_per_row, count);
    draw(images, first, last);
    for (int64_t image = first; image < last; ++image) {
      const int64_t digit = report(probabilities.part(image * classes, {classes}));
      if (digit == samples.labels[image]) ++right;
    }
    std::cout << "\n\n";
  }
  std::cout << right << " of " << count << " digits read correctly\n";
  return right == count ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "read_digits: " << error.what() << '\n';
  return 1;
}
