// Uses and misuses tensors under the address sanitizer: PROGRAM heap|buffer SCENARIO.
#include <cstdio>
#include <cstdlib>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "onnxconv/runtime/context.hpp"

namespace {

using onnxconv::Context;
using onnxconv::Tensor;

void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "%s\n", what);
  std::exit(2);
}

[[gnu::noinline]] void misuse(Context& ctx, const std::string& how) {
  const Tensor<float> first = ctx.filled<float>({16}, 0);
  const Tensor<float> second = ctx.filled<float>({3}, 0);
  const Tensor<float> third = ctx.filled<float>({16}, 0);
  const float* freed = ctx.filled<float>({16}, 0).data();
  const std::map<std::string, const volatile float*> places{{"past_a_full_block", first.end()},
                                                            {"into_padding", second.end()},
                                                            {"before", second.begin() - 1},
                                                            {"after_free", freed},
                                                            {"into_free_room", freed + 1000}};
  std::printf("%f\n", static_cast<double>(*places.at(how)));
}

// The first gap of `size` bytes, found by walking all blocks.
const std::byte* first_fit(const std::map<const std::byte*, size_t>& blocks, const std::byte* start,
                           size_t size) {
  for (const auto& [block, block_size] : blocks) {
    if (start + size <= block) break;
    start = block + block_size;
  }
  return start;
}

// Tensors of random sizes come and go. They keep their contents, and in a buffer each takes the
// first gap that fits.
std::vector<Tensor<std::byte>> churn(Context& ctx, bool in_buffer) {
  const auto block_size = [](int64_t bytes) { return static_cast<size_t>(bytes + 127) / 64 * 64; };
  const std::byte* start = ctx.allocate<std::byte>({1}).data();
  std::map<const std::byte*, size_t> blocks;
  std::vector<Tensor<std::byte>> tensors(200);
  std::minstd_rand random;  // NOLINT(bugprone-random-generator-seed): a failure must repeat
  for (int step = 0; step < 10'000; ++step) {
    const size_t slot = random() % tensors.size();
    const auto mark = static_cast<std::byte>(slot);
    Tensor<std::byte>& tensor = tensors[slot];
    require(std::count(tensor.begin(), tensor.end(), mark) == tensor.size(), "overwritten");
    blocks.erase(tensor.data());
    tensor = {};
    if (step % 1000 == 0) ctx.trim();
    if (random() % 3 == 0) continue;
    const auto bytes = static_cast<int64_t>(random() % (random() % 8 == 0 ? 20'000 : 300));
    tensor = ctx.filled({bytes}, mark);
    require(!in_buffer || tensor.data() == first_fit(blocks, start, block_size(bytes)), "no fit");
    blocks[tensor.data()] = block_size(bytes);
  }
  return tensors;
}

}  // namespace

int main(int /*count*/, char** words) {
  const bool in_buffer = std::string(words[1]) == "buffer";
  const std::string scenario = words[2];
  std::vector<std::byte> buffer(size_t{4} << 20);
  std::vector<Tensor<std::byte>> survivors;
  {
    Context ctx = in_buffer ? Context(buffer) : Context();
    ctx.reserve(100'000);
    if (scenario == "proper_use") {
      survivors = churn(ctx, in_buffer);
    } else {
      misuse(ctx, scenario);
    }
  }
  for (size_t slot = 0; const Tensor<std::byte>& tensor : survivors) {
    const auto mark = static_cast<std::byte>(slot++);
    require(std::count(tensor.begin(), tensor.end(), mark) == tensor.size(), "lost");
  }
  // The buffer is the caller's again.
  survivors.clear();
  buffer.assign(buffer.size(), std::byte{1});
}
