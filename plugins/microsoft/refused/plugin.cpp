// Ops of ONNX Runtime that mean that the wrong file was exported. Each says which one is right.
#include "onnxconv/plugin.hpp"

#include "onnxconv/sdk/composite.hpp"

namespace {

using namespace onnxconv::sdk;

Values for_one_processor([[maybe_unused]] Rewriter& node) {
  fail(
      "ONNX Runtime laid this model out for one processor when it saved it: convert the original "
      "file, or save it with the optimization level ORT_ENABLE_EXTENDED");
}

Values search([[maybe_unused]] Rewriter& node) {
  fail(
      "the model has its search built in: export the encoder and the decoder by themselves, as "
      "Optimum does, and call them from a loop such as that of docs/examples/generate");
}

Entries refusals() {
  Entries all;
  for (const char* name :
       {"com.microsoft.nchwc::AveragePool", "com.microsoft.nchwc::Conv",
        "com.microsoft.nchwc::GlobalAveragePool", "com.microsoft.nchwc::GlobalMaxPool",
        "com.microsoft.nchwc::MaxPool", "com.microsoft.nchwc::ReorderInput",
        "com.microsoft.nchwc::ReorderOutput", "com.microsoft.nchwc::Upsample"}) {
    all += composite<for_one_processor>(name, since(1));
  }
  for (const char* name : {"com.microsoft::BeamSearch", "com.microsoft::GreedySearch",
                           "com.microsoft::Sampling", "com.microsoft::WhisperBeamSearch"}) {
    all += composite<search>(name, since(1));
  }
  return all;
}

}  // namespace

ONNXCONV_PLUGIN("refused", refusals());
