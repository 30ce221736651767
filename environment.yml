# Everything that builds, tests and lints onnxconv. `./dev` creates it on first use.
name: onnxconv
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx=14
  - cmake
  - ninja
  - ccache
  - libonnx=1.22
  - libprotobuf
  - libboost-devel
  - fmt
  - libzip # reads .npz files
  - zlib
  - eigen=5
  - catch2=3
  - re2 # for models that use RegexFullMatch
  - clang-tools=22
  - clang-22 # clang-tidy takes stddef.h from here
  - python=3.11
  - onnx=1.22
  - onnxruntime=1.26.0=*cpu*
  - safetensors
  - huggingface_hub # the README shows code generated from a published model
  - pip
  - setuptools # builds the Python package
  - wheel
  - pytest
  - ruff
  - mypy
  - pip:
      - nanobind>=3.1,<4 # conda-forge's cannot build one module for all Pythons from 3.10
      - nanobind-backend
      - auditwheel
      - patchelf
