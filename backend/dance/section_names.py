"""Names a song's sections by how often they return and how loud they are. The names are guesses."""

from collections import Counter
from itertools import groupby

import numpy as np

from ..arrays import Array

CHORUS, VERSE, BRIDGE, INTRO, OUTRO = "Chorus", "Verse", "Bridge", "Intro", "Outro"
CHORUS_TOLERANCE_DB = 1.0  # under the loudest section that returns
MIRRORED_RETURN = 2  # of every three returns of a section, counted from 0


def name_sections(labels: list[int], levels: Array) -> list[tuple[str, bool]]:
    """Each section's name, and whether to mirror its moves. `levels` is in decibels.

    Music that repeats at once is mirrored, and after that gets a new name, so that a song made of
    one loop does not become one routine.
    """
    run_counts = Counter(label for label, _ in groupby(labels))
    label_levels = {label: levels[np.equal(labels, label)].mean() for label in run_counts}
    returning = [label for label, count in run_counts.items() if count > 1]
    chorus_level = max((label_levels[label] for label in returning), default=0)

    def choose_kind(label: int) -> str:
        if label in returning:
            return CHORUS if label_levels[label] > chorus_level - CHORUS_TOLERANCE_DB else VERSE
        if labels.count(label) == 1 and len(labels) > 2 and label in (labels[0], labels[-1]):
            return INTRO if label == labels[0] else OUTRO
        chorus_count = sum(name.startswith(CHORUS) for name, _ in sections)
        return BRIDGE if chorus_count > 1 and BRIDGE not in kind_counts else VERSE

    names: dict[tuple[int, int], str] = {}
    kind_counts: Counter[str] = Counter()
    return_counts: Counter[int] = Counter()
    sections: list[tuple[str, bool]] = []
    for label, run in groupby(labels):
        for index, _ in enumerate(run):
            key = label, index // 2
            if key not in names:
                kind = choose_kind(label)
                kind_counts[kind] += 1
                names[key] = f"{kind} {kind_counts[kind]}" if kind_counts[kind] > 1 else kind
            is_mirrored = (index % 2 == 1) != (return_counts[label] % 3 == MIRRORED_RETURN)
            sections.append((names[key], is_mirrored))
        return_counts[label] += 1
    return sections
