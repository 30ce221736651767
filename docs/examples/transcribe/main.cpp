// Writes down up to 30 seconds of English speech with whisper-tiny's encoder and decoder.
#include <algorithm>
#include <array>
#include <cstdint>
#include <exception>
#include <iostream>
#include <stdexcept>
#include <tuple>
#include <vector>

#include "whisper_decoder.hpp"
#include "whisper_encoder.hpp"

namespace {

using onnxconv::Context;
using onnxconv::Tensor;
using onnxconv::View;
using onnxconv::models::WhisperDecoder;
using onnxconv::models::WhisperEncoder;

constexpr size_t layers = 4;
constexpr int64_t heads = 6;
constexpr int64_t head_size = 64;
constexpr int most_tokens = 224;
constexpr int64_t end_of_text = 50257;
// These say: a transcript starts, in English, not translated, without times.
constexpr std::array<int64_t, 4> prompt{50258, 50259, 50359, 50363};

// For each layer: the keys and the values of the text, and then those of the sound.
using Cache = std::array<Tensor<float>, 4 * layers>;

Tensor<float> read_spectrogram(Context& ctx) {
  Tensor<float> features = ctx.allocate<float>({1, 80, 3000});
  const auto bytes = static_cast<std::streamsize>(features.size() * sizeof(float));
  if (!std::cin.read(reinterpret_cast<char*>(features.data()), bytes)) {
    throw std::runtime_error("the standard input must hold 80 by 3000 floats");
  }
  return features;
}

// The decoder works out the keys and values of the sound in its first call, and later gives none.
void update(Cache& cache, WhisperDecoder::Outputs& outputs) {
  const auto collect = [](const auto& /*logits*/, auto&... parts) {
    return Cache{std::move(parts)...};
  };
  Cache fresh = std::apply(collect, as_tuple(outputs));
  for (size_t i = 0; i < cache.size(); ++i) {
    if (fresh[i].size() > 0) cache[i] = std::move(fresh[i]);
  }
}

void decode(const WhisperDecoder& decoder, Context& ctx, const View<float>& sound) {
  Cache cache;
  cache.fill(ctx.allocate<float>({1, heads, 0, head_size}));
  std::vector<int64_t> tokens(prompt.begin(), prompt.end());
  for (int count = 0; count < most_tokens; ++count) {
    const bool has_cache = count > 0;
    const auto run = [&](const auto&... past) {
      const View<int64_t> ids(tokens, {1, std::ssize(tokens)});
      return decoder.forward(ctx, ids, sound, past..., View<bool>(&has_cache, {1}));
    };
    WhisperDecoder::Outputs outputs = std::apply(run, cache);
    update(cache, outputs);
    const float* last = outputs.logits.end() - outputs.logits.dim(-1);
    tokens = {std::max_element(last, last + outputs.logits.dim(-1)) - last};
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
