"""What a reader must be told about the clips before trusting figures pooled over them."""

from collections import Counter, defaultdict

from mocapstudio.comparison.findings import Findings
from mocapstudio.comparison.significance import LEVEL, lowest_p_value
from mocapstudio.evaluation.inputs import Entry
from mocapstudio.evaluation.options import Options
from mocapstudio.evaluation.tasks import Facts
from mocapstudio.problems import counted

_LAFAN1_RATE = "30 fps"
_ENOUGH = 10  # with fewer clips or groups, percentile intervals cover much less than they claim
_MOST_LISTED = 6


def too_few_units(findings: Findings) -> list[str]:
    """Where the groups, or the clips, cannot carry the intervals and tests that were asked for."""
    units, kind, found = findings.sample_size, findings.bootstrap, []
    if kind == "groups" and units == 1:
        return ["all clips are in one group, and intervals and p-values over groups need more than one"]
    if kind == "groups" and units < _ENOUGH:
        found.append(f"{units} groups are too few, so intervals over them are narrower than they should be")
    comparisons = len(findings.ranking) - 1
    if findings.baseline and units > 1 and (lowest := lowest_p_value(units, comparisons)) > LEVEL:
        found.append(
            f"{units} {kind} are too few for a test to find any difference: "
            f"with {counted(comparisons, 'comparison')}, no corrected p-value can be below {lowest:.2g}"
        )
    return found


class Census:
    def __init__(self, options: Options) -> None:
        self._options = options
        self._counts: dict[str, Counter[str]] = defaultdict(Counter)  # by trait, the clips with each value
        self._examples: dict[tuple[str, str], str] = {}
        self._first_with_hash: dict[str, str] = {}
        self._twins: list[tuple[str, str]] = []
        self._short: list[str] = []
        self.clips = self.t_poses = 0

    def add(self, entry: Entry, facts: Facts) -> None:
        body, feet = facts.body, facts.body["feet"]
        traits = {
            "rate": f"{float(f'{facts.fps:.3g}'):g} fps",  # files round their frame times
            "unit": facts.unit,
            "size": facts.size_suggests,
            "nodes": counted(len(facts.nodes), "node"),
            "feet": ", ".join(feet) if isinstance(feet, list) and feet else "none found",
            "axes": f"{body['up']} up; {body['root']} faces along its own {body['forward']}",
        }
        for trait, value in traits.items():
            self._counts[trait][value] += 1
            self._examples.setdefault((trait, value), entry.name)
        if (first := self._first_with_hash.setdefault(entry.sha256, entry.name)) != entry.name:
            self._twins.append((first, entry.name))
        if self._options.protocol == "every" and facts.end - facts.start < max(self._options.spacings):
            self._short.append(entry.name)
        self.clips += 1
        self.t_poses += facts.t_pose

    @property
    def unit(self) -> str:
        return "file" if "file" in self._counts["unit"] else "cm"

    def _listed(self, trait: str) -> str:
        counts = self._counts[trait]
        if len(counts) == 1:
            return next(iter(counts))
        shown = [
            f"{value} ({counted(count, 'clip')}, such as {self._examples[trait, value]})"
            for value, count in counts.most_common(_MOST_LISTED)
        ]
        return "; ".join(shown) + (
            f"; and {len(counts) - len(shown)} more" if len(counts) > len(shown) else ""
        )

    def cautions(self) -> list[str]:
        """These stand in a paper's caption, so how to mend them is in `remedies`."""
        counts, options, found = self._counts, self._options, []
        if len(counts["rate"]) > 1:
            found.append(
                "clips with different frame rates are pooled, so one spacing is not one length of time: "
                + self._listed("rate")
            )
        elif options.protocol == "lafan1" and _LAFAN1_RATE not in counts["rate"]:
            found.append(
                f"LaFAN1 is at {_LAFAN1_RATE} and these clips at {self._listed('rate')}, so the gaps last "
                "another time than the published ones"
            )
        if len(counts["size"]) > 1:
            found.append(
                "clips whose sizes suggest different units are pooled, so the largest numbers "
                f"outweigh the rest: {self._listed('size')}"
            )
        if len(counts["nodes"]) > 1:
            found.append(
                "different skeletons are pooled, and L2Q and L2P grow with the number of joints: "
                + self._listed("nodes")
            )
        if self._twins:
            found.append(
                f"copies of one file count as separate clips, which narrows the intervals: "
                f"{' and '.join(self._twins[0])}{', among others' if self._twins[1:] else ''}"
            )
        if self._short:
            found.append(
                f"the widest spacing is longer than {counted(len(self._short), 'clip')}, such as "
                f"{self._short[0]}, where the first and last frames are the only keys"
            )
        return found

    def remedies(self) -> list[str]:
        found = []
        if self._options.protocol == "lafan1" and set(self._counts["rate"]) != {_LAFAN1_RATE}:
            found.append("convert --resample 30 brings clips to LaFAN1's rate")
        if len(self._counts["size"]) > 1:
            found.append("convert --to-unit brings clips to one unit")
        return found

    def advice(self) -> str | None:
        if self.clips == 1:
            return "intervals over clips need more than one clip"
        if self.clips < _ENOUGH:
            return f"with only {self.clips} clips, bootstrap intervals are narrower than they should be"
        return None

    def settings(self) -> dict[str, str]:
        scoring = self._options.scoring
        guess = f"not given; foot skate takes it to be {self._listed('size')}"
        return {
            "frame rate": self._listed("rate"),
            "file unit": scoring.unit or (guess if self.unit == "file" else "as each file says"),
            "added T-poses left out": f"{self.t_poses:,}",
            "joints": ", ".join(scoring.joints or ["all"]),
            "translation": scoring.translation or "each method's own",
            "feet": self._listed("feet"),
            "floor": "found in each clip" if scoring.floor is None else f"{scoring.floor:g}",
            "axes": self._listed("axes"),
        }
