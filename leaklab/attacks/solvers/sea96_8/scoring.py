"""Scores wrong ciphertexts with the true key. No attack imports this.

It errs towards "exploitable": an output counts if it has the form that a known attack starts
from, whether or not the solver here finishes that attack.
"""

import numpy as np

from leaklab._bits import hamming_weight
from leaklab._runtime import Array
from leaklab.targets.sea96_8 import model

#: The solver gains little from faults before the last 6 rounds; so many are counted.
_LATE_ROUNDS = 16
#: Unrelated states, and unrelated halves, differ in so few bits once in millions of times.
_CLOSE_STATE, _CLOSE_HALF = 24, 6


def exploitable(key: Array, plaintext: Array, faulty: Array) -> Array:
    """One flag for each row of ``faulty``. The others may be single rows."""
    if (key == key[:1]).all() and (plaintext == plaintext[:1]).all():
        key, plaintext = key[:1], plaintext[:1]
    subkeys, states = model.round_keys(key), [model.halves(plaintext)]
    # The schedule runs on, back through the key's left half, if the rounds do.
    key_left = model.halves(key)[0]
    for subkey in [*subkeys, key_left]:
        states.append(model.forward(states[-1], [subkey]))
    found = np.zeros(len(faulty), bool)

    # A late state that is nearly right, or right in one half.
    state = model.halves(faulty)
    for number in range(model.ROUNDS, model.ROUNDS - _LATE_ROUNDS, -1):
        right, left = map(_distance, state, states[number][::-1])
        found |= (left + right <= _CLOSE_STATE) | (np.minimum(left, right) <= _CLOSE_HALF)
        state = model.backward(state, [subkeys[number - 1]])

    # A secret half in plain view: of the key schedule, or of a run that was cut short.
    secrets = [key_left, *subkeys[: model.ROUNDS // 2 + 1], *(half for _, half in states[1:])]
    for half in model.halves(faulty):
        for secret in secrets:
            found |= _distance(half, secret) <= _CLOSE_HALF

    # What an attacker could make of the right output, or of the input, tells nothing.
    correct = model.to_bytes(*states[model.ROUNDS][::-1])
    flipped = hamming_weight(faulty ^ correct).sum(axis=1) <= 1
    blanked = ((faulty == correct) | (faulty == 0) | (faulty == plaintext)).all(axis=1)
    return np.asarray(found & ~flipped & ~blanked)


def _distance(one: Array, other: Array) -> Array:
    return np.asarray(hamming_weight(one ^ other).sum(axis=0))
