"""onnxconv as its users get it: installed, packaged or fetched."""
