"""Every way to write a file, through the API and the command line."""

import numpy as np
from PIL import Image

import mocapstudio
from mocapstudio.cli.app import main
from mocapstudio.document.storage import save_document
from mocapstudio.files.opening import open_document
from mocapstudio.files.samples import DATA
from mocapstudio.files.traces import export_traces
from mocapstudio.formats import movies
from mocapstudio.formats.markers import write_markers
from mocapstudio.formats.scene.writing import write_scene
from mocapstudio.formats.trace_tables import TraceOptions
from mocapstudio.model.markers import markers_on
from mocapstudio.model.traces import Traces
from mocapstudio.props.scene import Prop, Scene
from tests.support import gltf_files

SIZE = (64, 48)


def clip(source):
    return mocapstudio.load(source).at(slice(24))


def markers(source):
    skeleton = clip(source).skeleton
    return markers_on(skeleton, skeleton.tips)


def pictures():
    rng = np.random.default_rng(0)
    return (Image.fromarray(rng.integers(256, size=(*SIZE[::-1], 3), dtype=np.uint8)) for _ in range(4))


def saving(source, path):
    mocapstudio.save(clip(source), path)


def reducing(source, path):
    mocapstudio.save(mocapstudio.reduce(clip(source), "1cm", unit="cm"), path)


def tracing(source, path):
    export_traces(Traces({"original": clip(source)}, markers(source)[:2], 0, 23), path, TraceOptions())


def figure(source, path):
    document = open_document(DATA / "examples" / "arm.mocap.json")
    mocapstudio.save_figure(document.drawn.figure, path)


def command(name, *options):
    def run(source, path):
        main([name, str(source), "--end", "23", "--unit", "cm", *options, str(path)])

    return run


# By door and extension. Each takes a BVH file and the path to write.
WRITERS = {
    **{f"save{suffix}": saving for suffix in (".bvh", ".glb", ".gltf", ".fbx", ".npz")},
    **{f"reduction{suffix}": reducing for suffix in (".bvh", ".glb", ".fbx", ".csv")},
    **{f"traces{suffix}": tracing for suffix in (".csv", ".trc", ".c3d")},
    "document.mocap.json": lambda source, path: save_document(open_document(source), path),
    "figure.figure.json": figure,
    "scene.scene": lambda source, path: write_scene(Scene((Prop(0, "ball", "sphere"),)), path),
    "markers.txt": lambda source, path: write_markers(markers(source), clip(source).skeleton, path),
    "still.png": lambda source, path: movies.write_still(next(pictures()), path),
    "movie.mp4": lambda source, path: movies.write_mp4(pictures(), path, SIZE, 12.5),
    "movie.gif": lambda source, path: movies.write_gif(pictures(), path, SIZE, 12.5),
    "numbered": lambda source, path: movies.write_numbered(pictures(), path),
    **{f"convert{suffix}": command("convert") for suffix in (".bvh", ".glb", ".gltf", ".npz")},
    **{f"trace{suffix}": command("trace", "-o") for suffix in (".csv", ".trc", ".c3d")},
    "trace.png": command("trace", "--joints", "Head", "--plot"),
    "reduce.glb": command("reduce", "--tolerance", "1cm", "-o"),
    "render.mp4": command("render", "--size", "64x64", "--fps", "10", "-o"),
}


def batch(name, *options):
    return lambda source, path: main([name, str(source), *options, f"{path}/"])


def character(source, path):
    if not (original := source.with_name("character.glb")).exists():
        gltf_files.character(frames=12).write(original)
    main(["reduce", str(original), "--tolerance", "1cm", "-o", str(path)])


# The commands' other outputs. They are slower, and so meet each fault once.
OTHER_WRITERS = {
    "clean.bvh": lambda source, path: main(["clean", str(source), "-o", str(path)]),
    "angles.mot": command("trace", "--angles", "-o"),
    "events.csv": lambda source, path: main(["trace", str(source), "--events", str(path)]),
    "compare.html": command("compare", "--methods", "hold", "--report"),
    "sweep.png": command("reduce", "--tolerance", "5cm", "--mode", "poses", "--plot"),
    "character.glb": character,
    "paper.pdf": command("render", "-o"),
    "batch": batch("convert", "--end", "23", "--format", "npz", "-o"),
    "tasks": batch("evaluate", "--end", "23", "--every", "8", "--jobs", "1", "--export-tasks"),
    "evaluation": command(
        "evaluate", "--every", "8", "--methods", "hold", "--group", "folder", "--jobs", "1", "-o"
    ),
}
