// Runs Silero's voice detector over a stream. Reads chunks of raw floats
// from standard input, and for each writes the probability and the state to standard output.
#include <array>
#include <cstdint>
#include <cstdio>
#include <exception>

#include "vad.hpp"

namespace {

using onnxconv::View;

constexpr int64_t sample_rate = 16000;
constexpr int64_t chunk_size = 576;

void write(const View<float>& tensor) {
  std::fwrite(tensor.data(), sizeof(float), tensor.size(), stdout);
}

void detect(const onnxconv::models::Vad& model) {
  onnxconv::Context ctx;
  const auto rate = onnxconv::scalar(ctx, sample_rate);
  onnxconv::models::Vad::State state;
  std::array<float, chunk_size> chunk{};
  while (std::fread(chunk.data(), sizeof(chunk), 1, stdin) == 1) {
    write(model.forward(ctx, state, {chunk, {1, chunk_size}}, rate));
    write(state.state);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::fputs("usage: vad_stream WEIGHTS\n", stderr);
    return 2;
  }
  detect(onnxconv::models::Vad(argv[1]));
} catch (const std::exception& error) {
  std::fprintf(stderr, "vad_stream: %s\n", error.what());
  return 1;
}
