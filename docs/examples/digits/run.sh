#!/usr/bin/env bash
# Converts the digit classifier, builds a program on the result, and runs it.
set -euo pipefail
if [[ $# -ne 2 ]]; then
  echo "usage: run.sh ONNXCONV BUILD_DIR" >&2
  exit 2
fi
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
mkdir -p "$2"
build=$(cd "$2" && pwd)
generated=$build/generated

"$1" "$here/digits.onnx" -o "$generated"
cmake -S "$here" -B "$build" -G Ninja --log-level=WARNING \
  -DCMAKE_BUILD_TYPE=Release -DGENERATED="$generated"
cmake --build "$build"

printf '\nThe model is now %s\n\n' "$generated/digits.cpp"
"$build/read_digits" "$generated/digits.safetensors" "$here/samples.txt"
