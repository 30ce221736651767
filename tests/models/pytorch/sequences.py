"""Text and speech models."""

import torch
import transformers
from torch import nn

from tests.models.pytorch.recipe import Inputs, Recipe, transformers_recipe

ANY_TEXT = {0: "batch", 1: "sequence"}
VOCABULARY = 20000


def tokens(batch: int, length: int) -> torch.Tensor:
    return torch.randint(1000, VOCABULARY, (batch, length))


def padded_text(batch: int, length: int) -> Inputs:
    """Tokens and their mask. Each row has five more tokens of padding than the one before."""
    lengths = length - 5 * torch.arange(batch)
    return tokens(batch, length), (torch.arange(length) < lengths[:, None]).long()


def minilm() -> Recipe:
    def sample(batch: int, length: int) -> Inputs:
        return *padded_text(batch, length), torch.randint(2, (batch, length))

    model = transformers.AutoModel.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")
    axes = dict.fromkeys(["input_ids", "attention_mask", "token_type_ids"], ANY_TEXT)
    return transformers_recipe(model, axes, ["last_hidden_state"], sample(1, 128), sample(3, 37))


def language_model(repository: str, **config) -> Recipe:
    model = transformers.AutoModelForCausalLM.from_pretrained(
        repository, dtype=torch.float32, **config
    )
    axes = dict.fromkeys(["input_ids", "attention_mask"], ANY_TEXT)
    return transformers_recipe(
        model, axes, ["logits"], padded_text(1, 128), padded_text(2, 19), use_cache=False
    )


def distilgpt2() -> Recipe:
    return language_model("distilbert/distilgpt2")


def llama() -> Recipe:
    return language_model("HuggingFaceTB/SmolLM2-135M-Instruct", num_hidden_layers=8)


def whisper_encoder() -> Recipe:
    def spectrogram(batch: int) -> Inputs:
        # On speech this network magnifies float rounding until ONNX Runtime too is 1e-4 off.
        return (torch.randn(batch, 80, 3000),)

    model = transformers.WhisperModel.from_pretrained("openai/whisper-tiny").encoder
    axes = {"input_features": {0: "batch"}}
    return transformers_recipe(model, axes, ["last_hidden_state"], spectrogram(1), spectrogram(2))


class Tagger(nn.Module):
    """Tags each token through two bidirectional recurrent layers."""

    def __init__(self, cell: type[nn.RNNBase]):
        super().__init__()
        self.embedding = nn.Embedding(VOCABULARY, 128)
        self.recurrent = cell(128, 256, num_layers=2, bidirectional=True, batch_first=True)
        self.head = nn.Linear(512, 17)

    def forward(self, input_ids):
        states, _ = self.recurrent(self.embedding(input_ids))
        return self.head(states)


def tagger(cell: type[nn.RNNBase]) -> Recipe:
    axes = {"input_ids": ANY_TEXT}
    return Recipe(Tagger(cell), axes, ["logits"], (tokens(1, 128),), (tokens(3, 37),))


def lstm_tagger() -> Recipe:
    return tagger(nn.LSTM)


def gru_tagger() -> Recipe:
    return tagger(nn.GRU)
