// Writes down up to 30 seconds of English speech with whisper-tiny's encoder and decoder.
#include <algorithm>
#include <array>
#include <cstdint>
#include <exception>
#include <iostream>
#include <stdexcept>
#include <vector>

#include "whisper_decoder.hpp"
#include "whisper_encoder.hpp"

namespace {

using onnxconv::Context;
using onnxconv::Tensor;
using onnxconv::View;
using onnxconv::models::WhisperDecoder;
using onnxconv::models::WhisperEncoder;

constexpr int most_tokens = 224;
constexpr int64_t end_of_text = 50257;
// These say: a transcript starts, in English, not translated, without times.
constexpr std::array<int64_t, 4> prompt{50258, 50259, 50359, 50363};

Tensor<float> read_spectrogram(Context& ctx) {
  Tensor<float> features = ctx.allocate<float>({1, 80, 3000});
  const auto bytes = static_cast<std::streamsize>(features.size() * sizeof(float));
  if (!std::cin.read(reinterpret_cast<char*>(features.data()), bytes)) {
    throw std::runtime_error("the standard input must hold 80 by 3000 floats");
  }
  return features;
}

// In its first call the decoder also works out the keys and values of the sound, which then stay in
// the state.
void decode(const WhisperDecoder& decoder, Context& ctx, const View<float>& sound) {
  WhisperDecoder::State state;
  std::vector<int64_t> tokens(prompt.begin(), prompt.end());
  for (int count = 0; count < most_tokens; ++count) {
    const View<int64_t> ids(tokens, {1, std::ssize(tokens)});
    const bool has_cache = count > 0;
    const Tensor<float> logits = decoder.forward(ctx, state, ids, sound, {&has_cache, {1}});
    const float* last = logits.end() - logits.dim(-1);
    tokens = {std::max_element(last, last + logits.dim(-1)) - last};
    if (tokens.front() == end_of_text) return;
    std::cout << tokens.front() << '\n' << std::flush;
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) {
    std::cerr << "usage: transcribe ENCODER_WEIGHTS DECODER_WEIGHTS < SPECTROGRAM\n";
    return 2;
  }
  const WhisperEncoder encoder(argv[1]);
  const WhisperDecoder decoder(argv[2]);
  Context ctx;
  decode(decoder, ctx, encoder.forward(ctx, read_spectrogram(ctx)));
  return 0;
} catch (const std::exception& error) {
  std::cerr << "transcribe: " << error.what() << '\n';
  return 1;
}
