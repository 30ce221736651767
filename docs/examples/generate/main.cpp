// Continues a prompt with a language model's likeliest tokens, and feeds its cache back each time.
#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <exception>
#include <iostream>
#include <iterator>
#include <numeric>
#include <stdexcept>
#include <string>
#include <tuple>
#include <vector>

#include "language_model.hpp"

namespace {

using onnxconv::Context;
using onnxconv::Tensor;
using onnxconv::View;
using onnxconv::models::LanguageModel;
using Outputs = LanguageModel::Outputs;

// The outputs are the logits, and then each layer's keys and values.
constexpr size_t output_count = std::tuple_size_v<decltype(as_tuple(std::declval<Outputs&>()))>;
using Cache = std::array<Tensor<float>, output_count - 1>;

// A merged model takes one input more, which says whether there is a cache yet.
template <class... Inputs>
Outputs forward(const auto& model, Context& ctx, bool has_cache, Inputs... inputs) {
  if constexpr (requires { model.forward(ctx, inputs...); }) {
    return model.forward(ctx, std::move(inputs)...);
  } else {
    return model.forward(ctx, std::move(inputs)..., View<bool>(&has_cache, {1}));
  }
}

// One text, as far as the model has read it.
class Text {
 public:
  Text(const LanguageModel& model, Context& ctx, const onnxconv::Shape& cache_shape)
      : model_(model), ctx_(ctx) {
    for (Tensor<float>& part : cache_) {
      part = ctx.filled<float>(cache_shape, 0);
    }
  }

  // Reads more tokens, and gives the likeliest one to follow.
  int64_t read(const std::vector<int64_t>& tokens) {
    const int64_t count = std::ssize(tokens);
    const View<int64_t> ids(tokens, {1, count});
    const Tensor<int64_t> mask = ctx_.filled<int64_t>({1, length_ + count}, 1);
    const Tensor<int64_t> positions = ctx_.allocate<int64_t>({1, count});
    std::iota(positions.begin(), positions.end(), length_);

    // The cache is moved in, so that the model may update it in place or use its memory again.
    const auto run = [&](auto&... cache) {
      return forward(model_, ctx_, length_ > 0, ids, mask, positions, std::move(cache)...);
    };
    const auto keep = [&](const auto& /*logits*/, auto&... cache) {
      cache_ = {std::move(cache)...};
    };
    Outputs outputs = std::apply(run, cache_);
    std::apply(keep, as_tuple(outputs));
    length_ += count;

    const float* last = outputs.logits.end() - outputs.logits.dim(-1);
    return std::max_element(last, last + outputs.logits.dim(-1)) - last;
  }

 private:
  const LanguageModel& model_;
  Context& ctx_;
  Cache cache_;
  int64_t length_ = 0;
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 5 || argc > 7) {
    std::cerr << "usage: generate WEIGHTS KEY_HEADS HEAD_SIZE COUNT [THREADS [ROOM]] < TOKENS\n";
    return 2;
  }
  const auto number = [&](int i, int fallback) { return i < argc ? std::stoi(argv[i]) : fallback; };
  std::vector<int64_t> tokens{std::istream_iterator<int64_t>(std::cin), {}};
  if (tokens.empty()) throw std::runtime_error("found no tokens on the standard input");
  const auto prompt_length = static_cast<double>(tokens.size());

  const LanguageModel model(argv[1]);
  Context ctx(number(5, 1));
  Text text(model, ctx, {1, number(2, 0), number(6, 0), number(3, 0)});
  std::vector<std::chrono::duration<double>> times;
  for (int left = number(4, 0); left > 0; --left) {
    const auto start = std::chrono::steady_clock::now();
    tokens = {text.read(tokens)};
    times.emplace_back(std::chrono::steady_clock::now() - start);
    std::cout << tokens.front() << '\n' << std::flush;
  }
  if (times.empty()) return 0;
  const double reading = prompt_length / times.front().count();
  std::sort(times.begin(), times.end());
  std::cerr << 1 / times[times.size() / 2].count() << " tokens a second written\n"
            << reading << " tokens a second read\n";
  return 0;
} catch (const std::exception& error) {
  std::cerr << "generate: " << error.what() << '\n';
  return 1;
}
