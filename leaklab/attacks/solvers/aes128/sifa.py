"""Statistical ineffective fault analysis of the last round's S-box inputs.

A fault that forces a bit is ineffective where the bit already had that value, so the runs that
survive are biased there. Any key guess merely permutes a ciphertext byte's histogram, so the test
looks at bits: only under the right guess is a bit, or a parity of bits, of the S-box input biased.
Scores are log-likelihood ratios against uniform bytes, in nats.
"""

from __future__ import annotations

import functools
import math

import numpy as np

from leaklab._bits import hamming_weight
from leaklab._runtime import Array
from leaklab.attacks.differential.results import Bias, SifaResult
from leaklab.attacks.solvers.aes128.pairs import distinct_rows
from leaklab.attacks.solvers.aes128.search import SEARCH_LIMIT, KeySet, KnownAnswer
from leaklab.targets.aes128 import model

#: A bound on the chance that any unbiased setting passes the first test.
_ALPHA = 1e-3
#: How far a guess must lead the other guesses, and a bias of the ciphertext itself.
_LEAD = 8.0
#: A wrong guess can pick up a small part of any bias, so the lead must be this share of the score.
_LEAD_SHARE = 0.25
#: Settings per matrix product.
_BATCH = 64
_BITS = 1 << np.arange(8)
#: ``_INPUTS[guess, ciphertext byte]``.
_INPUTS = model.INVERSE_SBOX[np.arange(256)[:, None] ^ np.arange(256)]


def solve(ciphertexts: Array, labels: Array, answer: KnownAnswer | None) -> SifaResult:
    """Attacks the ciphertexts of ineffective runs, labelled by fault setting."""
    names, setting = np.unique(labels, return_inverse=True)
    biases = _biases(ciphertexts, setting, names)
    leads = np.zeros((16, 256))
    for bias in biases:
        leads[bias.part, bias.guess] += bias.lead
    found = np.flatnonzero(leads.any(axis=1))
    named = KeySet([(np.array([p]), np.argwhere(leads[p]).astype(np.uint8)) for p in found])
    likely = KeySet([(found, leads[found].argmax(axis=1).astype(np.uint8)[None])])

    last_key, left = None, named
    if answer is not None:
        last_key = _search(answer, likely, named)
        if last_key is None and named.count <= SEARCH_LIMIT:
            left = KeySet()
    elif named.count == 1:
        last_key = named.keys(0, 1)[:, 0]
    if last_key is not None:
        left = KeySet.of(last_key[None])
    return SifaResult(
        primitive="aes128",
        key=None if last_key is None else model.master_key(last_key).tobytes(),
        verified=None if answer is None else last_key is not None,
        bits_left=math.log2(left.count),
        recovered=left.recovered(),
        reasons=() if last_key is not None else (_reason(len(found), named, answer),),
        rows=len(ciphertexts),
        settings=len(names),
        biases=tuple(biases),
    )


def _search(answer: KnownAnswer, likely: KeySet, named: KeySet) -> Array | None:
    """Tries the leading guesses, every guess that a setting named, then each byte as wrong."""
    sets = [likely, named] if named.count > likely.count else [likely]
    places, values = likely.factors[0]
    if likely.count * 256 * len(places) <= SEARCH_LIMIT:
        for index in range(len(places)):
            sets.append(KeySet([(np.delete(places, index), np.delete(values, index, axis=1))]))
    return next((key for keys in sets if (key := answer.search(keys)) is not None), None)


def _reason(found: int, named: KeySet, answer: KnownAnswer | None) -> str:
    if not found:
        return "no setting shows a significant bias at the input of a last-round S-box"
    reach = f"the settings point to {found} of the last round key's 16 bytes"
    if named.count > SEARCH_LIMIT:
        return f"{reach}, and a search finishes at most 3; add settings or rows"
    if answer is None:
        return f"{reach}; give a plaintext to settle the rest"
    return f"{reach}, but no such key maps the plaintext to its ciphertext"


def _biases(ciphertexts: Array, setting: Array, names: Array) -> list[Bias]:
    # A repeated ciphertext is no new evidence.
    tags = setting.astype("<u8")[:, None].view(np.uint8)
    rows = distinct_rows(np.concatenate([ciphertexts, tags], axis=1))
    rows = rows[np.argsort(setting[rows], kind="stable")]
    bounds = np.searchsorted(setting[rows], np.arange(len(names) + 1))
    sizes = np.diff(bounds)
    # Chernoff's bound on both tails, over every setting, byte, guess and bit.
    threshold = math.log(2 * max(1, len(names)) * 16 * 256 * 8 / _ALPHA)
    bit_signs = _signs()[_BITS][:, _INPUTS].reshape(-1, 256).T
    enough = np.flatnonzero(sizes * math.log(2) > threshold)
    biases = []
    for start in range(0, len(enough), _BATCH):
        batch = enough[start : start + _BATCH]
        counts = np.empty((len(batch), 16 * 256), np.float32)
        for index, one in enumerate(batch):
            cells = ciphertexts[rows[bounds[one] : bounds[one + 1]]] + 256 * np.arange(16)
            counts[index] = np.bincount(cells.ravel(), minlength=16 * 256)
        sums = counts.reshape(-1, 256) @ bit_signs
        peaks = np.maximum(sums.max(axis=1), -sums.min(axis=1)).reshape(-1, 16)
        for index, part in np.argwhere(_score(peaks, sizes[batch, None]) > threshold):
            if verdict := _guess(counts[index].reshape(16, 256)[part]):
                one, (guess, lead) = batch[index], verdict
                biases.append(
                    Bias(names[one].item(), int(sizes[one]), int(part), guess, lead / math.log(2))
                )
    return biases


def _guess(counts: Array) -> tuple[int, float] | None:
    """The key byte that a biased histogram points to, and its lead; ``None`` if it has none."""
    rows = counts.sum(dtype=np.float64)
    # The key addition keeps a biased parity of the S-box output as one of the ciphertext.
    outside = _score(np.abs((_signs()[1:] * counts).sum(axis=1)).max(), rows)
    if outside + _LEAD > rows * math.log(2):
        return None
    by_input = np.empty((256, 256), np.float32)
    by_input[np.arange(256)[:, None], _INPUTS] = counts
    sums = by_input @ _signs()
    parity = _score(np.abs(sums[:, 1:]).max(axis=1), rows)
    scores = np.maximum(parity, _score(sums[:, _BITS], rows).sum(axis=1))
    guess = int(scores.argmax())
    lead = float(min(scores[guess] - np.partition(scores, -2)[-2], parity[guess] - outside))
    return (guess, lead) if lead >= max(_LEAD, _LEAD_SHARE * parity[guess]) else None


def _score(sums: Array, rows: Array) -> Array:
    """The log-likelihood ratio of a coin whose ``rows`` throws of ±1 add up to ``sums``."""
    bias = np.minimum(np.abs(sums.astype(np.float64)) / rows, 1 - 1e-12)
    score: Array = rows / 2 * ((1 + bias) * np.log1p(bias) + (1 - bias) * np.log1p(-bias))
    return score


@functools.cache
def _signs() -> Array:
    """``[mask, value]``: 1 where the masked value has even parity, else -1."""
    masked = (np.arange(256)[:, None] & np.arange(256)).astype(np.uint8)
    signs: Array = 1 - 2 * (hamming_weight(masked) % 2).astype(np.float32)
    return signs
