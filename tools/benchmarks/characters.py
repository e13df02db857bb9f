"""glTF characters: bytes against gltfpack at equal error, and the time that reading takes."""

import itertools
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import mocapstudio
from mocapstudio.formats.gltf.asset import Asset
from mocapstudio.formats.gltf.rewriting import with_animations
from tests.support.gltf_files import Builder, character, keyed
from tests.support.gltf_scene import GltfScene

CORPUS = Path(os.environ.get("MOCAPSTUDIO_CORPUS", ""))
MODULES = Path(sys.prefix, "node_modules", ".bin")
GLTFPACK = shutil.which("gltfpack", path=f"{MODULES}{os.pathsep}{os.environ.get('PATH', '')}")
# In centimetres. The fox is 155 m long, so its tolerances are as many times larger than a person's.
REAL = {"foreign/gltf/Fox.glb": (5, 20, 100), "foreign/gltf/cesium_man.gltf": (0.05, 0.2, 1)}
RATES = (0, 100, 60, 40, 30, 24, 20, 16, 12)  # gltfpack's -af; with 0 it keeps the source's keys


def characters(folder):
    found = {CORPUS.parent / name: sizes for name, sizes in REAL.items() if (CORPUS.parent / name).is_file()}
    if not found or not (capture := CORPUS / "cmu" / "02_02.bvh").is_file():
        print("There are no real characters beside MOCAPSTUDIO_CORPUS, so this is a synthetic one.\n")
        return {character().write(folder / "synthetic.glb"): (0.2, 1)}
    mocapstudio.convert(capture, folder / "02_02.glb", start=1, unit="cmu")
    return found | {folder / "02_02.glb": (0.2, 1)}


class Measure:
    """The worst distance of a vertex at the source's key times, with its mesh on another's joints."""

    def __init__(self, path):
        self.source = GltfScene(path)
        self.times = [self.source.key_times(index) for index in range(len(self.source.animations))]
        self.truth = [self.source.vertices(*each) for each in enumerate(self.times)]

    def __call__(self, path):
        other, worst = GltfScene(path), 0.0
        (theirs,), (ours,) = ([skin["joints"] for skin in s.json["skins"]] for s in (other, self.source))
        for index, seconds in enumerate(self.times):
            world = np.zeros((len(seconds), len(self.source.nodes), 4, 4))
            world[:, ours] = other.world(index, seconds)[:, theirs]
            worst = max(worst, np.linalg.norm(self.source.skinned(world) - self.truth[index], axis=-1).max())
        return worst


def gltfpack(path, output, compress, *flags):
    """It also welds, quantises and compresses meshes, which we leave alone."""
    command = [GLTFPACK, "-i", path, "-o", output, *["-cc"] * compress, *map(str, flags)]
    subprocess.run(command, check=True, capture_output=True)
    return output.stat().st_size


def smallest_gltfpack(path, output, measure, tolerance, compress, known):
    """Its size and error. At each rate that can hold the tolerance, the bits are cut as far as holds it."""

    def holds(rate, turn, move):
        if (rate, turn, move) not in known:
            size = gltfpack(path, output, compress, "-af", rate, "-ar", turn, "-at", move, "-as", move)
            known[rate, turn, move] = size, measure(output)
        return known[rate, turn, move][1] <= tolerance

    for rate in RATES:
        turn, move = 16, 16
        if holds(rate, turn, move) and compress:  # without meshopt it always keeps 16 bits of a rotation
            for turns, moves in ((2, 2), (1, 0), (0, 2), (0, 1)):
                while min(turn - turns, move - moves) >= 4 and holds(rate, turn - turns, move - moves):
                    turn, move = turn - turns, move - moves
    return min((found for found in known.values() if found[1] <= tolerance), default=None)


def against_gltfpack(folder):
    print(
        "Animation bytes are a file's less those of the same file with no animation, by the same program.\n"
    )
    print(f"{'':28}{'animation bytes':^27}{'error, cm':^20}{'whole files':^18}")
    print(
        f"{'':28}{'ours':>9}{'gltfpack':>9}{'ratio':>9}{'ours':>10}{'gltfpack':>10}{'ours':>9}{'gltfpack':>9}"
    )
    ratios, output, still = [], folder / "out.glb", folder / "still.glb"
    for path, tolerances in characters(folder).items():
        measure, known = Measure(path), {False: {}, True: {}}
        still.write_bytes(with_animations(Asset(path), [], still)[still])
        for compress, tolerance in itertools.product((False, True), tolerances):
            ours = mocapstudio.reduce(
                path, tolerance, output=output, player="web" if compress else None
            ).bytes
            row = f"{path.stem:11}{tolerance:5g} cm {'meshopt' * compress:8}{ours - still.stat().st_size:9,}"
            error = measure(output)
            ratios += [np.inf] * int(error > tolerance)
            if (
                best := smallest_gltfpack(path, output, measure, tolerance, compress, known[compress])
            ) is None:
                print(f"{row}  gltfpack cannot hold this tolerance")
                continue
            theirs = best[0] - gltfpack(still, output, compress)
            ratios.append((ours - still.stat().st_size) / theirs)
            print(
                f"{row}{theirs:9,}{ratios[-1]:9.2f}{error:10.3g}{best[1]:10.3g}{ours:9,}{best[0]:9,}",
                flush=True,
            )
    return max(ratios) <= 1


def reading(folder):
    """Files of keys alone, which cost more to read than meshes and textures do."""
    print(f"\n{'reading':28}{'MB':>6}{'seconds':>9}{'MB/s':>7}")
    for name, nodes, frames, suffix in (
        ("60 joints", 60, 600, ".glb"),
        ("60 joints", 60, 6000, ".glb"),
        ("60 joints", 60, 60_000, ".glb"),
        ("60 joints, base64", 60, 4500, ".gltf"),
        ("2,000 joints", 2000, 160, ".glb"),
    ):
        rng, seconds = np.random.default_rng(0), np.arange(frames) / 60
        made = Builder([{"children": [c for c in (2 * n + 1, 2 * n + 2) if c < nodes]} for n in range(nodes)])
        channels = [
            keyed(rng, node, part, seconds) for node in range(nodes) for part in ("rotation", "translation")
        ]
        path, taken = made.animate(None, channels).write(folder / f"keys{suffix}"), []
        for _ in range(3):
            began = time.process_time()
            mocapstudio.load(path)
            taken.append(time.process_time() - began)
        megabytes = path.stat().st_size / 1e6
        print(f"{name:28}{megabytes:6.1f}{min(taken):9.3f}{megabytes / min(taken):7.0f}")


def main():
    with tempfile.TemporaryDirectory() as name:
        if not GLTFPACK:
            print("gltfpack is not installed (tools/install-players), so there is nothing to compare with.")
        holds = not GLTFPACK or against_gltfpack(Path(name))
        reading(Path(name))
    return 0 if holds else 1


if __name__ == "__main__":
    sys.exit(main())
