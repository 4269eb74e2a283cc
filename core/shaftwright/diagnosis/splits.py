"""Splits that keep each group on one side."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shaftwright.diagnosis.specimen import Specimen

FOLDS = 6  # more would cost a training each, and add little to the training side


def group_folds(specimens: Sequence[Specimen], most: int, seed: int) -> list[frozenset[str]]:
    """The groups in at most `most` folds, with each class spread evenly over them."""
    sizes = Counter(each.group for each in specimens)
    groups = sorted(sizes, key=lambda group: (-sizes[group], group))
    if len(groups) <= most:
        return [frozenset([group]) for group in groups]
    from sklearn.model_selection import StratifiedGroupKFold

    # It refuses classes with fewer rows than folds. Repeating every row keeps their proportions.
    labels, owners = np.repeat([(each.label, each.group) for each in specimens], most, axis=0).T
    folds = StratifiedGroupKFold(most, shuffle=True, random_state=seed % 2**32)
    return [
        frozenset(owners[rows].tolist())
        for _, rows in folds.split(labels, labels, owners)
        if len(rows)
    ]


def lone_classes(specimens: Sequence[Specimen]) -> list[str]:
    """The classes that occur in one group only, and so cannot be both learned and tested."""
    spread = Counter(label for label, _ in {(each.label, each.group) for each in specimens})
    return sorted(label for label, groups in spread.items() if groups == 1)


def with_lone_classes_divided(specimens: Sequence[Specimen]) -> list[Specimen]:
    """Let training validate a lone class by its files, or by the halves of its only file."""
    lone = set(lone_classes(specimens))
    files = Counter(specimen.label for specimen in specimens)
    divided = []
    for number, specimen in enumerate(specimens):
        if specimen.label not in lone:
            divided.append(specimen)
            continue
        parts = [specimen] if files[specimen.label] > 1 else specimen.pieces(specimen.length // 2)
        divided += [
            replace(part, group=f"{specimen.group}/{number}/{half}")
            for half, part in enumerate(parts)
        ]
    return divided
