"""The tests that belong to no plugin."""

import os

# ONNX Runtime reports to its maker unless this is set when it loads. Python runs this file before
# any module of the package, and the programs that those start inherit the variable.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
