// When a rewrite runs. Stages run in ascending order, and each repeats until nothing changes, so a
// rewrite must not undo another of its stage. Any number in between is a stage too.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace onnxconv::sdk::stage {

// Tidying. Every later pattern has fewer forms to know.

/// Ops of old opsets take today's form.
inline constexpr int64_t modernize = 50;
/// Ops on 16-bit floats become ops on float32, so that all later stages serve both.
inline constexpr int64_t widen = 75;
/// No-ops, and chains of reshapes and transposes, go. Widening leaves many.
inline constexpr int64_t tidy = 100;
/// Ops that only move data work on 8-bit codes, which puts each dequantization next to its layer.
inline constexpr int64_t move_codes = 160;

// Recognizing, while the graph still holds the standard ops.

/// Decomposed forms whose transposes the next stage would take, such as a rotary embedding.
inline constexpr int64_t recognize_parts = 190;
/// Decomposed forms become one op.
inline constexpr int64_t recognize = 200;
/// Work whose results nothing reads goes. It must know attention and the norms as one op each.
inline constexpr int64_t prune = 250;

// Fusing: what is computed together.

/// Scales, biases and padding go into a standard op's operands, before it becomes a layer.
inline constexpr int64_t fold_weights = 300;
/// Products of 8-bit operands become layers, before their dequantization is taken for floats.
inline constexpr int64_t lower_integers = 350;
/// The remaining products with quantized weights become layers that keep them narrow.
inline constexpr int64_t lower_weights = 375;
/// A widened value that one reader still needs rounded is rounded for all. By now they are known.
inline constexpr int64_t round = 380;
/// Products and convolutions become layers: private ops, perhaps in another layout.
inline constexpr int64_t lower = 400;
/// Ops that no layer took over become elementwise ones, which suit any layout.
inline constexpr int64_t decompose = 450;
/// The transposes that lowering added sink and cancel, so that layers meet their neighbours.
inline constexpr int64_t layout = 500;
/// Constants that a transpose hid become a layer's bias, before they pass for a residual.
inline constexpr int64_t bias = 550;
/// Residuals and activations join their producer.
inline constexpr int64_t epilogue = 600;
/// Quantization joins the 8-bit layer before it, whose epilogue is now complete.
inline constexpr int64_t requantize = 625;
/// Elementwise ops between 8-bit codes become one step, before the next stage takes their floats.
inline constexpr int64_t fuse_codes = 650;
/// Remaining elementwise chains become one loop.
inline constexpr int64_t fuse = 700;
/// Choices of algorithm, among steps that no longer change.
inline constexpr int64_t finish = 800;

// Packing: how the target stores it. Up to here, the graph suits any target.

/// Layers, whose weights are still in the file's order, get a node that packs them for a kernel.
inline constexpr int64_t pack = 900;
/// Constants are packed. Equal nodes have merged by now, so shared weights are packed once.
inline constexpr int64_t store = 950;

struct Named {
  int64_t number;
  std::string_view name;
};

/// For listings and messages.
inline constexpr auto all = std::to_array<Named>({
    {modernize, "modernize"},
    {widen, "widen"},
    {tidy, "tidy"},
    {move_codes, "move_codes"},
    {recognize_parts, "recognize_parts"},
    {recognize, "recognize"},
    {prune, "prune"},
    {fold_weights, "fold_weights"},
    {lower_integers, "lower_integers"},
    {lower_weights, "lower_weights"},
    {round, "round"},
    {lower, "lower"},
    {decompose, "decompose"},
    {layout, "layout"},
    {bias, "bias"},
    {epilogue, "epilogue"},
    {requantize, "requantize"},
    {fuse_codes, "fuse_codes"},
    {fuse, "fuse"},
    {finish, "finish"},
    {pack, "pack"},
    {store, "store"},
});

}  // namespace onnxconv::sdk::stage
