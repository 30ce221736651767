// Decodes with a State, and prints the tokens and what the steps took from the heap, as JSON.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <numeric>
#include <string>
#include <vector>

#include "../allocations/allocations.hpp"
#include "language_model.hpp"

namespace {

using onnxconv::Context;
using onnxconv::models::LanguageModel;

constexpr int steps = 100;

struct Text {
  LanguageModel::State state;
  std::vector<int64_t> tokens{3, 1, 4};
  int64_t seen = 0;

  // Gives how often the model went to the heap.
  size_t extend(const LanguageModel& model, Context& ctx, int count) {
    size_t total = 0;
    for (; count > 0; --count) {
      const int64_t length = std::ssize(tokens);
      const std::vector<int64_t> ones(tokens.size(), 1);
      std::vector<int64_t> positions(tokens.size());
      std::iota(positions.begin(), positions.end(), 0);
      const int before = allocations;
      const auto logits =
          model.forward(ctx, state, {tokens.data() + seen, {1, length - seen}}, {ones, {1, length}},
                        {positions.data() + seen, {1, length - seen}});
      total += allocations - before;
      const float* last = logits.end() - logits.dim(-1);
      tokens.push_back(std::max_element(last, last + logits.dim(-1)) - last);
      seen = length;
    }
    return total;
  }
};

void print(const char* name, const Text& text) {
  std::string list;
  for (const int64_t token : text.tokens) {
    list += (list.empty() ? "" : ", ") + std::to_string(token);
  }
  std::printf("\"%s\": [%s],\n", name, list.c_str());
}

}  // namespace

int main(int, char** argv) {
  const LanguageModel model(argv[1]);
  Context ctx;
  Text text;
  text.extend(model, ctx, 4);
  Text fork = text;
  fork.tokens.back() = 7;
  for (int i = 0; i < 8; ++i) {
    text.extend(model, ctx, 1);
    fork.extend(model, ctx, 1);
  }
  std::puts("{");
  print("text", text);
  print("fork", fork);

  fork = {};
  text.extend(model, ctx, steps);
  text.state.reset();
  text.tokens.resize(3);
  text.seen = 0;
  std::printf("\"allocations_again\": %zu,\n", text.extend(model, ctx, steps));
  print("again", text);

  Context fresh;
  Text first;
  first.extend(model, fresh, 2);
  std::printf("\"allocations_at_first\": %zu,\n", first.extend(model, fresh, steps));
  Context roomy;
  roomy.reserve(size_t{128} << 20);
  Text reserved;
  std::printf("\"allocations_with_room\": %zu\n}\n", reserved.extend(model, roomy, steps));
}
