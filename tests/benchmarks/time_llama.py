"""Times llama.cpp on SmolLM2 in 4 bits, and prints its tokens a second after a prompt."""

import importlib
import json
import statistics
import sys
import time
from pathlib import Path

import ml_dtypes
import numpy as np
import safetensors.numpy

from tests.models import published
from tests.models.layout import MODELS

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
FILE = MODELS / "smollm2-q4_0.gguf"


def write_model() -> None:
    """Q4_0 has blocks of 32, as our models have. The table of embeddings stays in floats."""
    gguf = importlib.import_module("gguf")
    config = json.loads(published.download(REPOSITORY, "config.json").read_text())
    weights = safetensors.numpy.load_file(published.download(REPOSITORY, "model.safetensors"))
    weights["lm_head.weight"] = weights["model.embed_tokens.weight"]
    draft = FILE.with_suffix(".draft")
    writer = gguf.GGUFWriter(draft, "llama")
    writer.add_tokenizer_model("none")
    for setter, key in [
        (writer.add_vocab_size, "vocab_size"),
        (writer.add_context_length, "max_position_embeddings"),
        (writer.add_embedding_length, "hidden_size"),
        (writer.add_block_count, "num_hidden_layers"),
        (writer.add_feed_forward_length, "intermediate_size"),
        (writer.add_head_count, "num_attention_heads"),
        (writer.add_head_count_kv, "num_key_value_heads"),
        (writer.add_layer_norm_rms_eps, "rms_norm_eps"),
        (writer.add_rope_freq_base, "rope_theta"),
    ]:
        setter(config[key])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    half = config["hidden_size"] // config["num_attention_heads"] // 2
    for name, stored in weights.items():
        array = stored.view(ml_dtypes.bfloat16).astype(np.float32)
        if name.endswith(("q_proj.weight", "k_proj.weight")):  # it rotates neighbours, not halves
            array = array.reshape(-1, 2, half, array.shape[1]).swapaxes(1, 2).reshape(array.shape)
        narrow = array.ndim == 2 and "embed_tokens" not in name
        kind = gguf.GGMLQuantizationType["Q4_0" if narrow else "F32"]
        target = names.get_name(name, try_suffixes=[".weight"])
        writer.add_tensor(target, gguf.quantize(array, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    draft.rename(FILE)


def decode(file: Path, prompt: list[int], count: int, threads: int, halves: bool) -> float:
    """With `halves`, the cache is float16, as is llama.cpp's default, and otherwise float32."""
    api = importlib.import_module("llama_cpp")
    api.llama_backend_init()
    model = api.llama_model_load_from_file(bytes(file), api.llama_model_default_params())
    settings = api.llama_context_default_params()
    settings.n_ctx = settings.n_batch = len(prompt) + count
    settings.n_threads = settings.n_threads_batch = threads
    settings.type_k = settings.type_v = api.GGML_TYPE_F16 if halves else api.GGML_TYPE_F32
    context = api.llama_init_from_model(model, settings)
    words = api.llama_vocab_n_tokens(api.llama_model_get_vocab(model))
    tokens, times = prompt, []
    for _ in range(count):
        start = time.perf_counter()
        unread = (api.llama_token * len(tokens))(*tokens)
        if api.llama_decode(context, api.llama_batch_get_one(unread, len(tokens))) != 0:
            raise RuntimeError("llama.cpp failed to decode")
        logits = np.ctypeslib.as_array(api.llama_get_logits_ith(context, -1), [words])
        tokens = [int(logits.argmax())]
        times.append(time.perf_counter() - start)
    return 1 / statistics.median(times)


if __name__ == "__main__":
    if not FILE.exists():
        write_model()
    count, threads, *prompt = map(int, sys.argv[1:])
    print(max(decode(FILE, prompt, count, threads, halves) for halves in (True, False)))
