"""The signatures that Pessl's matching needs under one shuffle and under two.

This is a host model, not the firmware: the attacker is handed the exact value of every draw, in a
shuffled order. Draws, products and rejection are BLISS-I's, and the challenges are random.
"""

import numpy as np

from leaklab._runtime import Array
from leaklab.attacks.scenarios._bliss_hints import Hints, key_from
from leaklab.attacks.scenarios._bliss_shuffles import matched
from leaklab.targets.bliss import model
from leaklab.targets.bliss.model import BLISS, KAPPA, SAMPLER, SIGMA, N
from leaklab.targets.lattice.sampling import search, signed
from scripts.figures import SEED, table

#: By the number of shuffles, the signatures at the first try. Each further try has a quarter more.
FIRST_TRY = {1: 16, 2: 8000}
MOST, ATTEMPTS_AT_ONCE = 200_000, 500


def observed(sk: Array, attempts: int, shuffles: int, random: np.random.Generator) -> Hints:
    """The hints in those of the attempts that are kept."""
    s = np.vstack(model.unpack_secret(sk)).astype(np.int8)
    rotations = np.lib.stride_tricks.sliding_window_view(np.hstack([-s, s]), N, axis=1)
    places = np.argpartition(random.random((attempts, N)), KAPPA)[:, :KAPPA]
    v = rotations[:, N - places].sum(axis=2, dtype=np.int8) * random.choice([-1, 1], (attempts, 1))
    words = random.integers(2**64, size=(attempts, 2 * N + 1), dtype=np.uint64)
    x = signed(search(SAMPLER.bounds, words[:, 1:]), words[:, 1:]).reshape(attempts, N, 2)
    z1, squares = x[..., 0] + SAMPLER.factor * x[..., 1] + v[0], (v * v).sum(axis=2)
    # Of y₂ only its inner product with v₂ matters, and that is Gaussian.
    inner = (z1 * v[0]).sum(axis=1) + random.normal(squares[1], SIGMA * np.sqrt(squares[1]))
    slack = BLISS.largest_product - squares.sum(axis=0)
    kept = model.keeps(words[:, 0], slack, inner.astype(np.int64))
    if shuffles == 1:
        drawn = random.permutation(x[kept], axis=1)
    else:
        drawn = random.permuted(x[kept].swapaxes(1, 2), axis=2)
    values = drawn.reshape(-1, 2 * N, 1)
    return matched(places[kept], z1[kept], values, np.ones(values.shape), shuffles)


def signatures_needed(shuffles: int, seed: int) -> int | None:
    """The number at the first try that gives a key that fits the public one."""
    random = np.random.default_rng(seed)
    pk, sk = BLISS.keygen(random.integers(256, size=(1, model.SEED_BYTES), dtype=np.uint8))
    parts, count, wanted = list[Hints](), 0, FIRST_TRY[shuffles]
    while wanted <= MOST:
        while count < wanted:
            parts.append(observed(sk, min(wanted - count + 8, ATTEMPTS_AT_ONCE), shuffles, random))
            count += len(parts[-1].places)
        parts = [Hints.joined(parts)]
        if key_from(parts[0], BLISS.name, pk, random) is not None:
            return count
        wanted = count * 5 // 4
    return None


def shuffles() -> str:
    rows = [(1, signatures_needed(1, SEED), 7000), (2, signatures_needed(2, SEED), 285_000)]
    return table("Shuffles|>Signatures, in our host model|>Pessl's", rows)


FIGURES = {"shuffles": shuffles}
