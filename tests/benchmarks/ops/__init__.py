"""Times single ops beside ONNX Runtime, to find the types and layouts that are slow."""

import sys

from tests.models.layout import ROOT

# The sweep calls compiled models through the package of this checkout.
sys.path.insert(0, str(ROOT / "apps/python"))
