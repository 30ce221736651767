"""Real inputs, as KIND/calibration/N.npz and KIND/unseen/N.npz. The two share no photo or text."""

import re
import sys
from collections.abc import Iterator
from importlib.resources import files
from itertools import cycle, islice
from pathlib import Path
from pydoc_data.topics import topics

import numpy as np
import transformers
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from tests.models.layout import Tensors

# A recogniser's error comes from the few characters at which it hesitates, so judging takes many.
HALVES = {"calibration": 64, "unseen": 192}
PASSAGES = 32
PHOTOS = {
    "skimage": "data/astronaut.png data/chelsea.png data/coffee.png data/motorcycle_left.png "
    "data/rocket.jpg data/camera.png data/grass.png data/brick.png data/ihc.png data/coins.png",
    "sklearn": "datasets/images/china.jpg datasets/images/flower.jpg",
    "matplotlib": "mpl-data/sample_data/grace_hopper.jpg",
}
FONTS = ["DejaVuSans", "DejaVuSerif", "DejaVuSans-Bold", "DejaVuSansMono", "STIXGeneral"]
SENTENCE_TOKENS = 128
PASSAGE_TOKENS = 256


def photos(half: int, random: np.random.Generator) -> Iterator[Tensors]:
    """Square crops, normalised as for ImageNet."""
    paths = [files(package) / name for package, names in PHOTOS.items() for name in names.split()]
    for photo in cycle([Image.open(str(path)).convert("RGB") for path in paths[half::2]]):
        side = int(min(photo.size) * random.uniform(0.5, 1))
        x, y = (int(random.integers(size - side + 1)) for size in photo.size)
        pixels = np.array(photo.resize((224, 224), box=(x, y, x + side, y + side))) / 255
        normal = (pixels - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
        yield {"image": normal.transpose(2, 0, 1)[None].astype(np.float32)}


def paragraphs(half: int) -> list[str]:
    """The prose of the language reference that comes with Python, each paragraph once."""
    blocks = (block for _, text in sorted(topics.items()) for block in text.split("\n\n"))
    prose = (" ".join(block.split()) for block in blocks if re.match(r"[A-Z][a-z ]", block))
    distinct = list(dict.fromkeys(text for text in prose if len(text) > 150))
    return [text for index, text in enumerate(distinct) if index // 20 % 2 == half]


def lines(half: int, random: np.random.Generator) -> Iterator[Tensors]:
    """Lines of print, a little blurred and noisy, as PP-OCR's recogniser takes them."""
    for text, name in zip(paragraphs(half), cycle(FONTS), strict=False):
        path = files("matplotlib") / f"mpl-data/fonts/ttf/{name}.ttf"
        font = ImageFont.truetype(str(path), int(random.integers(26, 38)))
        paper, ink = (tuple(random.integers(low, low + 80, 3)) for low in (175, 0))
        words = text[random.integers(len(text) - 40) :]
        while font.getlength(words) > 310:
            words = words[:-1]
        image = Image.new("RGB", (320, 48), paper)
        ImageDraw.Draw(image).text((4, 24), words, ink, font, anchor="lm")
        pixels = np.array(image.filter(ImageFilter.GaussianBlur(random.uniform(0, 1))))
        noisy = pixels / 127.5 - 1 + random.normal(0, 0.02, pixels.shape)
        yield {"x": noisy.transpose(2, 0, 1)[None].astype(np.float32)}


def sentences(half: int, _random: np.random.Generator) -> Iterator[Tensors]:
    tokenizer = transformers.AutoTokenizer.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")
    for text in paragraphs(half):
        yield dict(
            tokenizer(text, truncation=True, max_length=SENTENCE_TOKENS, return_tensors="np")
        )


def passages(half: int, _random: np.random.Generator) -> Iterator[Tensors]:
    """Running text for SmolLM2, with an empty cache."""
    repository = "HuggingFaceTB/SmolLM2-135M-Instruct"
    config = transformers.AutoConfig.from_pretrained(repository)
    tokenizer = transformers.AutoTokenizer.from_pretrained(repository)
    tokens = np.concatenate([tokenizer.encode(f"{text}\n") for text in paragraphs(half)])
    empty = np.zeros((1, config.num_key_value_heads, 0, config.head_dim), np.float32)
    layers = range(config.num_hidden_layers)
    cache = {f"past_key_values.{i}.{part}": empty for i in layers for part in ("key", "value")}
    for end in range(PASSAGE_TOKENS, len(tokens), PASSAGE_TOKENS):
        yield cache | {
            "input_ids": tokens[None, end - PASSAGE_TOKENS : end],
            "attention_mask": np.ones((1, PASSAGE_TOKENS), np.int64),
            "position_ids": np.arange(PASSAGE_TOKENS)[None],
        }


def main(folder: Path) -> None:
    for make in photos, lines, sentences, passages:
        for half, (title, usual) in enumerate(HALVES.items()):
            count = PASSAGES if make is passages else usual
            target = folder / make.__name__ / title
            target.mkdir(parents=True)
            for index, sample in enumerate(islice(make(half, np.random.default_rng(half)), count)):
                np.savez(target / f"{index:02}.npz", **sample)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
