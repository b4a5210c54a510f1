"""Differential fault analysis of rounds 8 and 9: chooses among the hypotheses and reports."""

from __future__ import annotations

import itertools
import math

import numpy as np

from leaklab._runtime import Array
from leaklab._wording import amount
from leaklab.attacks.differential.results import DfaResult
from leaklab.attacks.solvers.aes128.hypotheses import ALONE_LIMIT, Evidence, Hypothesis
from leaklab.attacks.solvers.aes128.pairs import Pairs, distinct_rows
from leaklab.attacks.solvers.aes128.search import SEARCH_LIMIT, KeySet, KnownAnswer
from leaklab.targets.aes128 import model


def solve(correct: Array, faulty: Array, answer: KnownAnswer | None) -> DfaResult:
    """Attacks rows of correct and faulty ciphertexts."""
    pairs = Pairs(correct, faulty)
    best, last_key = _choose(pairs, answer)
    count = best.keys.count
    if answer is None and best.convincing and count == 1:
        last_key = best.keys.keys(0, 1)[:, 0]
    if last_key is not None:
        kinds = pairs.by_key(last_key)
    elif best.convincing:
        kinds = pairs.by_key(best.keys.keys(0, 1)[:, 0])
    else:
        kinds = pairs.by_shape(best.used)
    used, rejected = pairs.account(kinds)
    left = best.keys if last_key is None else KeySet.of(last_key[None])
    if last_key is None and answer is not None and count <= SEARCH_LIMIT:
        left = KeySet()  # the known answer refutes every candidate
    return DfaResult(
        primitive="aes128",
        key=None if last_key is None else model.master_key(last_key).tobytes(),
        verified=None if answer is None else last_key is not None,
        bits_left=math.log2(left.count),
        recovered=left.recovered(),
        reasons=() if last_key is not None else _reasons(pairs, best, answer),
        candidates=count,
        pairs=len(faulty),
        used=used,
        rejected=rejected,
    )


def _choose(pairs: Pairs, answer: KnownAnswer | None) -> tuple[Hypothesis, Array | None]:
    """The best hypothesis, and the last round key if the known answer confirms one."""
    evidence = Evidence(pairs)
    alone: list[Hypothesis] = []
    refuted = None
    for hypothesis in evidence.by_columns():
        if hypothesis.convincing:
            if answer is None:
                return hypothesis, None
            if (key := answer.search(hypothesis.keys)) is not None:
                return hypothesis, key
            refuted = hypothesis
    if refuted is not None:
        return refuted, None
    leading = evidence.leading()
    if answer is not None:
        for hypothesis in itertools.chain([leading], evidence.runners_up()):
            if (key := answer.search(hypothesis.keys)) is not None:
                return hypothesis, key
    for hypothesis in evidence.by_pair():
        key = None if answer is None else answer.search(hypothesis.keys)
        if key is not None or (hypothesis.convincing and answer is None):
            return hypothesis, key
        if hypothesis.convincing:
            refuted = hypothesis
        alone.append(hypothesis)
    if refuted is not None:
        return refuted, None
    # Nothing confirms a wide pair. Round-9 pairs outweigh it unless they are stray ones.
    stray = not evidence.any_settled and not all(len(rows) for rows in pairs.narrow)
    tried_all = 0 < len(pairs.wide) <= ALONE_LIMIT
    if alone and tried_all and stray and (answer is None or not len(leading.used)):
        keys = np.concatenate([one.keys.keys(0, one.keys.count).T for one in alone])
        used = np.concatenate([one.used for one in alone])
        return Hypothesis(KeySet.of(keys[distinct_rows(keys)]), used), None
    return leading, None


def _reasons(pairs: Pairs, best: Hypothesis, answer: KnownAnswer | None) -> tuple[str, ...]:
    count = best.keys.count
    left = f"the pairs leave {amount(count, 'candidate')}"
    if not len(best.used):
        reasons = ["no pair could be used as a fault on one byte in round 8 or 9"]
    elif count > SEARCH_LIMIT:
        reasons = [f"{left}, over the search limit of {SEARCH_LIMIT:,}; add more pairs"]
    elif answer is not None:
        reasons = [f"{left}, and none maps the plaintext to the ciphertext"]
    elif count == 1:
        reasons = [f"{left}, but they may agree by chance; give a plaintext and its ciphertext"]
    else:
        reasons = [f"{left}; give a plaintext and its ciphertext, or more pairs"]
    if not best.convincing:
        bare = [str(column) for column, rows in enumerate(pairs.narrow) if not len(rows)]
        if 0 < len(bare) < 4 and count > SEARCH_LIMIT:
            reasons.append(f"columns without a round-9 fault: {', '.join(bare)}")
        if len(pairs.wide) > ALONE_LIMIT:
            reasons.append(
                f"{len(pairs.wide):,} pairs differ in every byte, and beyond {ALONE_LIMIT} "
                "they are not tried one by one"
            )
        elif np.isin(best.used, pairs.wide).any():
            reasons.append(
                "no second pair confirms a round-8 fault, and an earlier fault looks the same"
            )
    return tuple(reasons)
