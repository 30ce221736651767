"""Writes Whisper's spectrogram of a 16-bit WAV file's first 30 seconds, as 80 by 3000 floats."""

import argparse
import sys
import wave

import numpy as np

RATE = 16000
WINDOW = 400
HOP = 160
BANDS = 80
FRAMES = 3000


def read_sound(file: str) -> np.ndarray:
    """One channel at 16 kHz."""
    with wave.open(file) as source:
        if source.getsampwidth() != 2:
            sys.exit(f"{file} does not have 16 bits to a sample")
        rate = source.getframerate()
        samples = np.frombuffer(source.readframes(30 * rate), np.int16)
        sound = samples.reshape(-1, source.getnchannels()).mean(axis=1) / 32768
    count = len(sound) * RATE // rate
    return np.asarray(np.fft.irfft(np.fft.rfft(sound), count) * count / len(sound))


def mel_filters() -> np.ndarray:
    """Triangles of equal area, on Slaney's scale: linear up to 1 kHz, and logarithmic above."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2 / 1000) / step, BANDS + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp((mels - 15) * step))
    hertz = np.fft.rfftfreq(WINDOW, 1 / RATE)
    corners = np.lib.stride_tricks.sliding_window_view(edges, 3)
    return np.stack([np.interp(hertz, each, [0, 2 / np.ptp(each), 0]) for each in corners])


def spectrogram(sound: np.ndarray) -> np.ndarray:
    padded = np.pad(np.pad(sound, (0, FRAMES * HOP - len(sound))), WINDOW // 2, "reflect")
    frames = np.lib.stride_tricks.sliding_window_view(padded, WINDOW)[::HOP][:FRAMES]
    power = np.abs(np.fft.rfft(frames * np.hanning(WINDOW + 1)[:-1])) ** 2
    levels = np.log10(np.maximum(mel_filters() @ power.T, 1e-10))
    return np.asarray((np.maximum(levels, levels.max() - 8) + 4) / 4, np.float32)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    sys.stdout.buffer.write(spectrogram(read_sound(parser.parse_args().file)).tobytes())
