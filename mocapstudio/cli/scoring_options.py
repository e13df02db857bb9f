"""The options that say how `compare` and `evaluate` score."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from mocapstudio.cli.options import TranslationRule

if TYPE_CHECKING:
    from mocapstudio.comparison.body import ScoreOptions

PANEL = "Scoring"

Joints = Annotated[
    list[str] | None,
    Option("--joints", metavar="all|ends|A,B", help="Score only these joints.", rich_help_panel=PANEL),
]
Feet = Annotated[
    list[str] | None,
    Option(
        "--feet", metavar="A,B", help="The joints for foot skate; by default the toes.", rich_help_panel=PANEL
    ),
]
Floor = Annotated[
    float | None,
    Option(
        "--floor",
        metavar="H",
        help="The floor's height in the file's unit; by default, where the feet rest.",
        rich_help_panel=PANEL,
    ),
]
Forward = Annotated[
    str | None,
    Option(
        "--forward",
        metavar="X|Y|Z",
        help="The root's own axis that points ahead, for L2P and NPSS; guessed by default.",
        rich_help_panel=PANEL,
    ),
]


def scoring(
    unit: str | None,
    translation: TranslationRule | None,
    joints: list[str] | None,
    feet: list[str] | None,
    floor: float | None,
    forward: str | None,
) -> "ScoreOptions":
    from mocapstudio.comparison.body import ScoreOptions

    return ScoreOptions(
        unit=unit,
        translation=translation and translation.value,
        joints=tuple(joints) if joints else None,
        feet=tuple(feet) if feet else None,
        floor=floor,
        forward=forward,
    )
