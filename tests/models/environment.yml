# The exporters of the real models. PyTorch needs an older protobuf than the main environment has.
name: onnxconv-export
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pytorch=2.9.1=cpu_mkl*
  - torchvision=0.24*=cpu*
  - transformers
  - timm
  - onnxscript
  - scikit-learn
  - pip
