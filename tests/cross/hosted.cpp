// usage: program WEIGHTS THREADS PIXELS DIM... Prints the model's output.
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

#include "classifier.hpp"

int main(int count, char** words) try {
  const std::vector<std::string> arguments(words + 1, words + count);
  const onnxconv::models::Classifier model(arguments.at(0));
  onnxconv::Context ctx(std::stoi(arguments.at(1)));
  onnxconv::Shape shape;
  for (size_t i = 3; i < arguments.size(); ++i) {
    shape.push_back(std::stoi(arguments[i]));
  }
  const auto pixels = ctx.allocate<float>(shape);
  std::ifstream(arguments.at(2), std::ios::binary)
      .read(reinterpret_cast<char*>(pixels.data()), pixels.size() * sizeof(float));
  std::cout.precision(9);
  for (const float value : model.forward(ctx, pixels)) {
    std::cout << value << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
