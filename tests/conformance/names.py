"""The names of ops."""


def qualified(domain: str, op: str) -> str:
    """An op's name as `onnxconv ops` gives it."""
    return op if domain in ("", "ai.onnx") else f"{domain}::{op}"
