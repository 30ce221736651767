// What code that was generated for `onnxconv bench --profile` calls. The program defines these.
#pragma once

namespace onnxconv {

/// Ends a step, which began when the last one ended. `name` is unique in the model, and `kind` is
/// the function that it calls. `flops` and `bytes`, which it reads and writes, are 0 if unknown.
void profile_step(const char* name, const char* kind, double flops, double bytes);

}  // namespace onnxconv
