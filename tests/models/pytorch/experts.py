"""Small mixtures of experts with seeded weights, as ONNX Runtime's model builder writes them."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnxruntime
import torch
import transformers
from torch import nn

from tests.models import published, reference
from tests.models.layout import Tensors
from tests.models.pytorch.recipe import perturb

# The builder wants a tokenizer beside the weights, and only copies it.
TOKENIZER = "distilbert/distilgpt2"
COMMON = {
    "vocab_size": 8192,
    "hidden_size": 512,
    "num_attention_heads": 8,
    "num_key_value_heads": 2,
    "head_dim": 64,
    "num_hidden_layers": 4,
    "max_position_embeddings": 4096,
    "num_experts_per_tok": 4,
    "initializer_range": 0.04,
    "eos_token_id": 1,
}
WINDOW = 48
# The batch, the new tokens and the tokens before them, for each data set. Each fills the window,
# since the rest of a sliding cache may hold anything.
SIZES = [(1, 1, 64), (1, 128, 0), (2, 50, 0)]


def gpt_oss() -> nn.Module:
    """Attention has sinks, and a window in every other layer."""
    sizes = {"intermediate_size": 512, "num_local_experts": 16, "sliding_window": WINDOW}
    return transformers.GptOssForCausalLM(transformers.GptOssConfig(**COMMON, **sizes))


def qwen() -> nn.Module:
    """Three layers in four have linear attention, after a causal convolution."""
    experts = {"num_experts": 16, "moe_intermediate_size": 256}
    heads = {"linear_num_key_heads": 4, "linear_num_value_heads": 8}
    sizes = {"linear_key_head_dim": 64, "linear_value_head_dim": 64}
    rotary = {"rope_type": "default", "rope_theta": 1e7, "partial_rotary_factor": 0.25}
    text = COMMON | experts | heads | sizes | {"shared_expert_intermediate_size": 256}
    text["rope_parameters"] = rotary | {"mrope_section": [3, 3, 2], "mrope_interleaved": True}
    vision = {"depth": 1, "hidden_size": 32, "num_heads": 2, "out_hidden_size": 512}
    config = transformers.Qwen3_5MoeConfig(text_config=text, vision_config=vision)
    return transformers.Qwen3_5MoeForConditionalGeneration(config)


WITH_EMBEDDINGS = ["--extra_options", "exclude_embeds=false"]
# The network, and the builder's options.
RECIPES = {
    "gpt-oss": (gpt_oss, ["-p", "fp32"]),
    "qwen3.5-moe": (qwen, ["-p", "fp32", *WITH_EMBEDDINGS]),
    "qwen3.5-moe-q4": (qwen, ["-p", "int4", *WITH_EMBEDDINGS, "accuracy_level=0"]),
}


def sample(session: onnxruntime.InferenceSession, batch: int, length: int, past: int) -> Tensors:
    random = np.random.default_rng(length)
    positions = np.tile(np.arange(past, past + length), (batch, 1))
    named = {"batch_size": batch, "past_sequence_length": past, "kv_cache_dim": COMMON["head_dim"]}
    named["past_sliding_length"] = WINDOW
    inputs = {
        "input_ids": random.integers(8192, size=(batch, length)),
        "attention_mask": np.ones((batch, past + length), np.int64),
    }
    for port in session.get_inputs():
        if port.name == "position_ids":
            inputs[port.name] = np.stack([positions] * 3) if len(port.shape) == 3 else positions
        elif port.name not in inputs:
            shape = [named.get(dim, dim) for dim in port.shape]
            inputs[port.name] = (0.3 if past else 0.0) * random.standard_normal(shape, np.float32)
    return inputs


def main(name: str, folder: Path) -> None:
    torch.manual_seed(0)
    make, options = RECIPES[name]
    with tempfile.TemporaryDirectory() as scratch:
        source, built = Path(scratch, "source"), Path(scratch, "built")
        perturb(make()).save_pretrained(source)
        transformers.AutoTokenizer.from_pretrained(TOKENIZER).save_pretrained(source)
        builder = [sys.executable, "-m", "onnxruntime_genai.models.builder", "-e", "cpu"]
        command: list[str | Path] = [*builder, "-i", source, "-o", built, "-c", scratch, *options]
        # Or ONNX Runtime would load the system's C++ library, which is too old for PyTorch's.
        libraries = {"LD_LIBRARY_PATH": str(Path(sys.base_prefix, "lib"))}
        subprocess.run(command, env=os.environ | libraries, check=True)
        for file in built.glob("model.onnx*"):
            shutil.move(file, folder)
    session = reference.open_session(folder / "model.onnx")
    published.record(folder, [sample(session, *size) for size in SIZES])


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
