"""Synthetic speech, since networks for speech show little of their behaviour on noise."""

import numpy as np

# The first three formants of five vowels, in hertz.
VOWELS = np.array(
    [[730, 1090, 2440], [270, 2290, 3010], [530, 1840, 2480], [570, 840, 2410], [300, 870, 2240]]
)
SYLLABLES_PER_SECOND = 4


def babble(samples: int, rate: int = 16000) -> np.ndarray:
    """Phrases of gliding vowels between pauses, over faint noise. Always the same ones."""
    random = np.random.default_rng(0)
    syllable = np.arange(samples) / rate * SYLLABLES_PER_SECOND
    count = int(syllable[-1]) + 2

    def glide(targets: np.ndarray) -> np.ndarray:
        return np.interp(syllable, np.arange(count), targets)

    pitch = glide(random.uniform(100, 170, count))
    formants = [glide(targets) for targets in random.choice(VOWELS, count).T]
    phase = 2 * np.pi * np.cumsum(pitch) / rate
    voice = np.zeros(samples)
    for harmonic in range(1, 24):
        gain = sum(1 / (1 + ((harmonic * pitch - formant) / 90) ** 2) for formant in formants)
        voice += gain / np.sqrt(harmonic) * np.sin(harmonic * phase)
    loudness = np.sin(np.pi * syllable) ** 2 * (syllable % 12 < 8)
    return (0.2 * loudness * voice + random.normal(0, 0.002, samples)).astype(np.float32)
