"""Scores wrong ciphertexts with the true key. No attack imports this.

It errs towards "exploitable": an output counts if it has the form that a known attack starts
from, whether or not the solver here finishes that attack.
"""

import numpy as np

from leaklab._bits import hamming_weight
from leaklab._runtime import Array
from leaklab.targets.xtea import model

#: The solver uses faults in the last 8 rounds; so many more are counted.
_LATE_ROUNDS = 12
#: Unrelated states differ in so few bits once in 100 million times.
_CLOSE_BITS = 10


def exploitable(key: Array, plaintext: Array, faulty: Array) -> Array:
    """One flag for each row of ``faulty``, for one row of ``key`` and of ``plaintext``."""
    words, states = model.words(key)[0], [model.halves(plaintext)]
    subkeys = model.round_keys(key)
    for subkey in subkeys:
        states.append(model.forward(states[-1], [subkey]))
    found = np.zeros(len(faulty), bool)

    # A late state that is right in one half, or nearly so in both.
    state = model.halves(faulty)
    for number in range(model.ROUNDS, model.ROUNDS - _LATE_ROUNDS, -1):
        first, second = (ours ^ true for ours, true in zip(state, states[number], strict=True))
        found |= (first == 0) | (second == 0)
        found |= hamming_weight(first) + hamming_weight(second) <= _CLOSE_BITS
        state = model.backward(state, [subkeys[number - 1]])

    # A secret word in plain view: of the key, of an inner state, or of a run gone astray.
    inner = [second for _, second in states[1:]]
    secrets = np.concatenate([words, subkeys.ravel(), *inner, _derailed(words, states)])
    halves = model.words(faulty)
    found |= (np.isin(halves, secrets) | np.isin(halves.byteswap(), secrets)).any(axis=1)

    # What an attacker could make of the right output, or of the input, tells nothing.
    right = model.encrypt(key, plaintext)
    flipped = hamming_weight(faulty ^ right).sum(axis=1) <= 1
    blanked = ((faulty == right) | (faulty == 0) | (faulty == plaintext)).all(axis=1)
    return np.asarray(found & ~flipped & ~blanked)


def _derailed(key: Array, states: list[model.Halves]) -> Array:
    """The halves that come of running on too long, or of lasting damage to the key or the sum."""
    one_bit = np.uint32(1) << np.arange(32, dtype=np.uint32)
    keys = np.tile(key, (1 + 4 * 33 + 66, 1))
    for word in range(4):
        keys[1 + 33 * word :, word][:33] ^= np.append(one_bit, key[word])
    offsets = np.zeros(len(keys), np.uint32)
    offsets[-66:] = np.concatenate([one_bit, -one_bit, [model.DELTA, 2**32 - model.DELTA]])
    rows, halves = np.arange(len(keys)), []
    for start in range(model.ROUNDS - _LATE_ROUNDS, model.ROUNDS):
        state = states[start]
        for number in range(start, model.ROUNDS + 2):
            sums = offsets + np.uint32((number + 1) // 2 * model.DELTA % 2**32)
            state = model.forward(state, [sums + keys[rows, sums >> 11 * (number % 2) & 3]])
            if number >= model.ROUNDS - 2:
                halves.append(state[1])
    return np.concatenate(halves)
