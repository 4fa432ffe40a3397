"""Ranking pairs by what they share that is rare in the class. See docs/similarity.md."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy import sparse

from autograder.similarity.features import Features

Kind = Literal["code", "comments", "wording", "wrong result"]
WEIGHTS: dict[Kind, float] = {"code": 1.0, "comments": 1.0, "wording": 2.0, "wrong result": 5.0}
"""Of one shared feature. An answer has many of code, and only one wrong result."""

MOST_SHARERS = 25
"""What more students share is no evidence. This also keeps the work linear in the class's size."""
UNSEEN_STUDENTS = 3
"""Added to the class's size, so that what two students share still counts in a class of two."""
TIMES_CHANCE = 5.0
LEAST_SCORE = 60.0
"""A pair is flagged at TIMES_CHANCE the lower quartile of students' scores with their closest
classmates, but never below LEAST_SCORE."""
NEAR_COPY_SHARE = 0.6
NEAR_COPY_SCORE = 100.0
"""In a tiny class, or one where most copy, no score is typical. So a pair is also flagged with
this score, if that is this share of what identical answers would score."""


class Aspect(NamedTuple):
    """One kind of likeness in the answers to one task."""

    task: str
    kind: Kind


Profile = Mapping[Aspect, Features]


@dataclass(frozen=True)
class Pair:
    first: int
    second: int | None
    """Positions among the profiles. None stands for the public solutions."""
    score: float
    flagged: bool
    evidence: dict[Aspect, float]
    """What each aspect adds to the score, the most first."""


def ranked_pairs(profiles: Sequence[Profile], public: Profile, at_least: int = 0) -> list[Pair]:
    """Return the flagged pairs and, to make up `at_least`, the next closest. Likeliest first."""
    if not profiles:
        return []
    pairs, threshold = _among_students(profiles, public, at_least)
    pairs += _with_solutions(profiles, public, threshold)
    pairs.sort(key=lambda pair: (not pair.flagged, -pair.score, pair.first))
    return [pair for k, pair in enumerate(pairs) if pair.flagged or k < at_least]


def _among_students(
    profiles: Sequence[Profile], public: Profile, at_least: int
) -> tuple[list[Pair], float]:
    """Return the pairs worth listing, and the score that stands out in this class."""
    evidence = {}
    for aspect in sorted({aspect for profile in profiles for aspect in profile}):
        # What two students share with the solutions says nothing of their knowing each other.
        published = public.get(aspect, frozenset())
        answers = [profile.get(aspect, frozenset()) - published for profile in profiles]
        evidence[aspect] = WEIGHTS[aspect.kind] * _evidence(answers)
    total = sum(evidence.values(), start=sparse.csr_array((len(profiles), len(profiles))))
    most = total.diagonal()
    others = sparse.triu(total, k=1, format="coo")
    chance = np.quantile((others + others.T).max(axis=1).toarray(), 0.25, method="lower")
    first, second, scores = others.row, others.col, others.data
    threshold = max(LEAST_SCORE, TIMES_CHANCE * float(chance))
    near_copy = np.maximum(NEAR_COPY_SCORE, NEAR_COPY_SHARE * np.sqrt(most[first] * most[second]))
    flagged = scores >= np.minimum(threshold, near_copy)
    wanted = np.union1d(np.flatnonzero(flagged), np.argsort(-scores)[:at_least])
    pairs = []
    for k in wanted:
        parts = {aspect: matrix[first[k], second[k]] for aspect, matrix in evidence.items()}
        pairs.append(_pair(int(first[k]), int(second[k]), parts, bool(flagged[k])))
    return pairs, threshold


def _evidence(answers: Sequence[Features]) -> sparse.csr_array:
    """Return the evidence for every pair, as a sparse matrix."""
    sharers = Counter(feature for answer in answers for feature in answer)
    rare = [feature for feature, count in sharers.items() if count <= MOST_SHARERS]
    column = {feature: k for k, feature in enumerate(rare)}
    entries = [
        (row, column[feature])
        for row, answer in enumerate(answers)
        for feature in answer
        if feature in column
    ]
    rows, columns = np.array(entries, dtype=int).reshape(-1, 2).T
    has = sparse.csr_array((np.ones(len(rows)), (rows, columns)), (len(answers), len(rare)))
    rarity = _rarity(np.array([sharers[feature] for feature in rare]), len(answers))
    shared = sparse.coo_array((has * rarity) @ has.T)
    own = has @ rarity
    shared.data = _strength(shared.data, own[shared.row], own[shared.col])
    return shared.tocsr()


def _with_solutions(profiles: Sequence[Profile], public: Profile, threshold: float) -> list[Pair]:
    """Compare each student with the solutions, which any number of students may have pasted."""
    independent = [profile for profile in profiles if not _is_mostly(public, profile)]
    sharers = {
        aspect: Counter(feature for profile in independent for feature in profile.get(aspect, ()))
        for aspect in public
    }

    def weight(aspect: Aspect, features: Features) -> float:
        counts = np.array([sharers[aspect][feature] + 1 for feature in features])
        return float(_rarity(counts[counts <= MOST_SHARERS], len(independent)).sum())

    weights = {aspect: weight(aspect, features) for aspect, features in public.items()}
    pairs = []
    for student, profile in enumerate(profiles):
        parts = {}
        for aspect, features in public.items():
            own = profile.get(aspect, frozenset())
            if shared := weight(aspect, own & features):
                strength = _strength(shared, weight(aspect, own), weights[aspect])
                parts[aspect] = WEIGHTS[aspect.kind] * strength
        if parts:
            flagged = sum(parts.values()) >= min(threshold, NEAR_COPY_SCORE)
            pairs.append(_pair(student, None, parts, flagged))
    return pairs


def _is_mostly(public: Profile, profile: Profile) -> bool:
    """Say whether most of a student's answers are the solutions, in all but names and order."""
    answered = [aspect for aspect in public if aspect.kind == "code" and profile.get(aspect)]
    return 2 * sum(profile[aspect] == public[aspect] for aspect in answered) > len(answered)


def _rarity(sharers: np.ndarray, students: int) -> np.ndarray:
    return np.log((students + UNSEEN_STUDENTS) / sharers)


def _strength(shared: Any, first: Any, second: Any) -> Any:
    """Return the evidence from the rarity that two answers share, and that each has in all.

    What they share counts for less where each also has much of its own.
    """
    return shared * shared / np.sqrt(first * second)


def _pair(first: int, second: int | None, parts: Mapping[Aspect, float], flagged: bool) -> Pair:
    in_order = sorted(parts.items(), key=lambda part: -part[1])
    evidence = {aspect: float(part) for aspect, part in in_order if part}
    return Pair(first, second, sum(evidence.values()), flagged, evidence)
