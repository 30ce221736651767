// Prints the outputs of two builds of one model, a line for each.
#include <iostream>

#include "plain.hpp"
#include "tuned.hpp"

namespace {

// The choice of a build comes before the program's own global variables.
const onnxconv::models::Tuned tuned;

template <class Model>
void print(const Model& model) {
  onnxconv::Context ctx;
  for (const float value : model.forward(ctx, ctx.filled<float>({3, 64}, 0.5F))) {
    std::cout << value << ' ';
  }
  std::cout << '\n';
}

}  // namespace

int main() {
  print(onnxconv::models::Plain(PLAIN_WEIGHTS));
  print(tuned);
}
