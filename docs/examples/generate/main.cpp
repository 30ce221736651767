// Continues a prompt with a language model, whose cache of keys and values lives in a State.
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <iterator>
#include <map>
#include <numeric>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "language_model.hpp"
#include "sampler.hpp"

namespace {

using onnxconv::Context;
using onnxconv::Tensor;
using onnxconv::View;
using onnxconv::models::LanguageModel;

// One text, as far as the model has read it.
class Text {
 public:
  Text(const LanguageModel& model, Context& ctx) : model_(model), ctx_(ctx) {}

  // Reads more tokens, and gives the logits of the one to follow.
  View<float> read(const std::vector<int64_t>& tokens) {
    const int64_t count = std::ssize(tokens);
    const Tensor<int64_t> mask = ctx_.filled<int64_t>({1, length_ + count}, 1);
    const Tensor<int64_t> positions = ctx_.allocate<int64_t>({1, count});
    std::iota(positions.begin(), positions.end(), length_);
    const Tensor<float> logits =
        model_.forward(ctx_, state_, {tokens, {1, count}}, mask, positions);
    length_ += count;
    return logits.part(logits.size() - logits.dim(-1), {logits.dim(-1)});
  }

 private:
  const LanguageModel& model_;
  Context& ctx_;
  LanguageModel::State state_;
  int64_t length_ = 0;
};

constexpr const char* usage =
    "usage: generate WEIGHTS [--count 64] [--temperature 0] [--top-p 1] [--stop TOKEN] [--seed 0]\n"
    "                [--threads 1] < TOKENS";

std::map<std::string, double> read_options(std::span<char*> words) {
  std::map<std::string, double> options{{"--count", 64}, {"--temperature", 0}, {"--top-p", 1},
                                        {"--stop", -1},  {"--seed", 0},        {"--threads", 1}};
  for (; !words.empty(); words = words.subspan(2)) {
    if (words.size() < 2 || !options.contains(words[0])) throw std::runtime_error(usage);
    char* end = nullptr;
    const double number = options[words[0]] = std::strtod(words[1], &end);
    if (end == words[1] || *end != '\0' || !(number >= 0 && number <= INT32_MAX)) {
      throw std::runtime_error(std::string(words[0]) + " takes a number from 0 on, not " +
                               words[1]);
    }
  }
  return options;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2) throw std::runtime_error(usage);
  const std::map<std::string, double> options = read_options({argv + 2, argv + argc});
  const auto whole = [&](const char* name) { return static_cast<int>(options.at(name)); };
  Sampler sampler(options.at("--temperature"), options.at("--top-p"), whole("--seed"));
  std::vector<int64_t> tokens{std::istream_iterator<int64_t>(std::cin), {}};
  if (tokens.empty()) throw std::runtime_error("found no tokens on the standard input");
  const auto prompt_length = static_cast<double>(tokens.size());

  const LanguageModel model(argv[1]);
  Context ctx(whole("--threads"));
  Text text(model, ctx);
  std::vector<std::chrono::duration<double>> times;
  for (int left = whole("--count"); left > 0; --left) {
    const auto start = std::chrono::steady_clock::now();
    const View<float> logits = text.read(tokens);
    tokens = {sampler.choose({logits.begin(), logits.end()})};
    times.emplace_back(std::chrono::steady_clock::now() - start);
    if (tokens.front() == whole("--stop")) break;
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
