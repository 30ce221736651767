"""A decoder in the manner of Segment Anything's, which expands tensors to computed shapes."""

import torch
from torch import nn

from tests.models.pytorch.recipe import Inputs, Recipe, perturb

WIDTH = 256
HEADS = 8
MASKS = 4


class Attend(nn.Module):
    """Attention with a residual connection and a norm."""

    def __init__(self):
        super().__init__()
        self.query, self.key, self.value, self.output = (nn.Linear(WIDTH, WIDTH) for _ in range(4))
        self.norm = nn.LayerNorm(WIDTH)

    def forward(self, queries, keys):
        def heads(rows):
            return rows.reshape(*rows.shape[:2], HEADS, WIDTH // HEADS).transpose(1, 2)

        scores = heads(self.query(queries)) @ heads(self.key(keys)).transpose(2, 3)
        attended = (scores / (WIDTH // HEADS) ** 0.5).softmax(dim=-1) @ heads(self.value(keys))
        return self.norm(queries + self.output(attended.transpose(1, 2).reshape(queries.shape)))


class TwoWayBlock(nn.Module):
    """Tokens read each other and the image, and then the image reads the tokens."""

    def __init__(self):
        super().__init__()
        self.among_tokens = Attend()
        self.from_image = Attend()
        self.mlp = nn.Sequential(nn.Linear(WIDTH, 1024), nn.ReLU(), nn.Linear(1024, WIDTH))
        self.to_image = Attend()

    def forward(self, tokens, pixels):
        tokens = self.from_image(self.among_tokens(tokens, tokens), pixels)
        tokens = tokens + self.mlp(tokens)
        return tokens, self.to_image(pixels, tokens)


class MaskDecoder(nn.Module):
    """Gives masks and their scores for each prompt, which is a list of labelled points."""

    def __init__(self):
        super().__init__()
        self.register_buffer("frequencies", torch.randn(2, WIDTH // 2))
        self.label_embedding = nn.Embedding(2, WIDTH)
        self.output_tokens = nn.Parameter(torch.randn(1 + MASKS, WIDTH))
        self.blocks = nn.ModuleList(TwoWayBlock() for _ in range(2))
        self.upscale = nn.Sequential(
            nn.ConvTranspose2d(WIDTH, 64, 2, 2),
            nn.GELU(),
            nn.ConvTranspose2d(64, 32, 2, 2),
            nn.GELU(),
        )
        self.mask_head = nn.Linear(WIDTH, 32)
        self.score_head = nn.Linear(WIDTH, MASKS)

    def embed_points(self, coordinates, labels):
        angles = 2 * torch.pi * (2 * coordinates - 1) @ self.frequencies
        positions = torch.cat([angles.sin(), angles.cos()], dim=-1)
        labels = labels.unsqueeze(-1).expand_as(positions)
        embedded = positions * (labels != -1)
        for label, embedding in enumerate(self.label_embedding.weight):
            embedded = embedded + embedding * (labels == label)
        return embedded

    def forward(self, image_embedding, point_coordinates, point_labels):
        points = self.embed_points(point_coordinates, point_labels)
        prompts = points.size(0)
        output_tokens = self.output_tokens.unsqueeze(0).expand(prompts, -1, -1)
        tokens = torch.cat([output_tokens, points], dim=1)
        image = torch.repeat_interleave(image_embedding, prompts, dim=0)
        pixels = image.flatten(2).transpose(1, 2)
        for block in self.blocks:
            tokens, pixels = block(tokens, pixels)
        features = self.upscale(pixels.transpose(1, 2).reshape(image.shape))
        masks = self.mask_head(tokens[:, 1 : 1 + MASKS]) @ features.flatten(2)
        return masks.view(prompts, MASKS, *features.shape[2:]), self.score_head(tokens[:, 0])


def mask_decoder() -> Recipe:
    def sample(prompts: int, points: int, height: int, width: int) -> Inputs:
        labels = torch.arange(prompts * points).view(prompts, points) % 3 - 1
        return torch.randn(1, WIDTH, height, width), torch.rand(prompts, points, 2), labels.float()

    any_prompts = {0: "prompts", 1: "points"}
    axes = {
        "image_embedding": {2: "height", 3: "width"},
        "point_coordinates": any_prompts,
        "point_labels": any_prompts,
    }
    network = perturb(MaskDecoder())
    return Recipe(network, axes, ["masks", "scores"], sample(1, 3, 64, 64), sample(2, 7, 12, 20))
