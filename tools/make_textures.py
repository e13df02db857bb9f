"""Paint the synthetic globes of data/examples/solar.scene: tools/make_textures.py [FOLDER]."""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

WIDTH = 512
_down, _around = np.meshgrid(
    np.linspace(0, np.pi, WIDTH // 2), np.linspace(0, 2 * np.pi, WIDTH, endpoint=False), indexing="ij"
)
POINTS = np.stack([np.sin(_down) * np.cos(_around), np.cos(_down), np.sin(_down) * np.sin(_around)], axis=-1)


def noise(seed, coarsest, roughness=0.58):
    """Waves through space, read on the sphere, so that the image has no seam. Its deviation is 1."""
    rng, total = np.random.default_rng(seed), 0.0
    for octave in range(5):
        waves = rng.normal(size=(3, 24)) * coarsest * 2**octave
        total = total + roughness**octave * np.sin(POINTS @ waves + rng.uniform(0, 7, 24)).sum(axis=-1)
    return (total - total.mean()) / total.std()


def ramp(values, stops):
    colours = np.array([list(bytes.fromhex(colour)) for colour in stops.values()])
    return np.stack([np.interp(values, list(stops), part) for part in colours.T], axis=-1)


def earth():
    sea = {-1.5: "123c85", 0.2: "1e64b8", 0.45: "3aa0cf"}
    ground = ramp(noise(4, 1.6), sea | {0.5: "5c9e4a", 1.1: "3b7d3a", 1.8: "b39c62", 2.6: "e0d5b5"})
    ice = np.clip((np.abs(POINTS[..., 1]) + 0.025 * noise(5, 4) - 0.91) * 60, 0, 1)
    white = np.maximum(ice, np.clip(noise(6, 3) * 0.6 - 0.5, 0, 0.75))[..., None]
    return ground + white * (248 - ground)


def main():
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent.parent / "data" / "examples"
    globes = {
        "sun": ramp(noise(1, 5, 0.85), {-4: "f57f17", 0: "ffbe2e", 3.5: "fff0a8"}),
        "earth": earth(),
        "moon": ramp(noise(2, 1.8), {-1.6: "7b7d85", -0.4: "94959b", 0: "c4c3c0", 2.5: "e8e6e0"}),
    }
    for name, pixels in globes.items():
        Image.fromarray(pixels.round().astype(np.uint8)).save(folder / f"solar-{name}.jpg", quality=88)


if __name__ == "__main__":
    main()
