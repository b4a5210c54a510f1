"""Fault attacks on PRESENT-80: the last round key nibble by nibble, then a search of 2^16 keys.

The permutation sends each bit of an S-box's output to another S-box, so most faults in the last
few rounds reach the last S-boxes as single bits. Only the right guess sees them as such.
"""

import math
from collections.abc import Iterator

import numpy as np

from leaklab._bits import hamming_weight
from leaklab._runtime import Array
from leaklab.attacks.finishing.enumeration import best_first
from leaklab.attacks.solvers import FaultSolver, Narrowed, NarrowingSolver
from leaklab.attacks.staged.beam import as_text
from leaklab.targets.points import StagedPoint
from leaklab.targets.present80 import model
from leaklab.targets.primitive import Rows
from leaklab.targets.stages import Found, Stage

#: A random pair leaves so few S-boxes active once in 80 million times.
_MOST_ACTIVE = 7
#: The last round keys to try, each with every value of the register's low 16 bits.
_ROUND_KEYS = 16
_LOW = np.arange(1 << 16)
#: Unrelated states differ in so few bits once in 4 million times.
_CLOSE_BITS = 12
#: Published attacks use faults this many rounds from the end.
_LATE_ROUNDS = 5


def _outputs(ciphertexts: Array) -> Array:
    """Rows × 16: each S-box's share of the ciphertext."""
    return model.nibbles(model.permute(model.words(ciphertexts), inverse=True))


def _inputs(rows: Rows, found: Found, guess: Array) -> Array:
    return np.asarray(model.INVERSE_SBOX[_outputs(rows["ciphertext"])[..., None] ^ guess])


def _keys(found: Found) -> Array:
    return model.master_key(model.permute(model.from_nibbles(found[0][None])), _LOW)


def _subkeys_of(keys: Array) -> tuple[Array]:
    *_, (last, _) = model.registers(keys)
    return (_outputs(model.blocks(last)),)


# The last round key, with its bits in the order of the S-boxes that they follow.
_LAST = Stage(subkey="unpermuted_round_key_32", parts=16, bits=4, predict=_inputs)


class _Present80(NarrowingSolver):
    primitive = "present80"
    search_limit = _ROUND_KEYS << 16
    inversion = StagedPoint(
        name="present80.last-sbox",
        operation="encrypt",
        field="ciphertext",
        stages=(_LAST,),
        keys=_keys,
        subkeys_of=_subkeys_of,
    )

    def narrow(self, correct: Rows, faulty: Rows, public: Rows) -> Narrowed:
        right, wrong = _outputs(correct["ciphertext"]), _outputs(faulty["ciphertext"])
        changed = hamming_weight(right ^ wrong)
        # One changed input bit changes at least two output bits.
        usable = ((changed > 0).sum(axis=1) <= _MOST_ACTIVE) & (changed != 1).all(axis=1)
        guess = _LAST.every_guess
        before, after = (model.INVERSE_SBOX[one[usable, :, None] ^ guess] for one in (right, wrong))
        votes = (hamming_weight(before ^ after) == 1).sum(axis=0)
        tied = (votes == votes.max(axis=1, keepdims=True)).sum(axis=1)

        def keys() -> Iterator[Array]:
            for block in best_first(votes.astype(np.float64), _ROUND_KEYS):
                yield from (_keys((subkey,)) for subkey in block)

        text = as_text(_LAST, votes.argmax(axis=1), tied == 1)
        return Narrowed(
            candidates=math.prod(tied.tolist()) * len(_LOW),
            keys=keys(),
            recovered={_LAST.subkey: text} if text.strip("?") else {},
            used={"last-round": int(usable.sum())},
        )

    def exploitable(self, inputs: Rows, correct: Rows, faulty: Rows) -> Array:
        right, wrong = correct["ciphertext"], faulty["ciphertext"]
        keys, state = model.round_keys(inputs["key"]), model.words(inputs["plaintext"])
        states = []  # for each round, before and after each of its steps
        for key in keys[:-1]:
            substituted = model.substitute(state ^ key)
            states.append((state, state ^ key, substituted, state := model.permute(substituted)))
        output, found = model.words(wrong), np.zeros(len(wrong), bool)

        # A small difference in a late round.
        peeled = output ^ keys[-1]
        for number in range(model.ROUNDS - 1, model.ROUNDS - 1 - _LATE_ROUNDS, -1):
            substituted = model.permute(peeled, inverse=True)
            keyed = model.substitute(substituted, inverse=True)
            found |= _close(keyed, states[number][1]) | _close(substituted, states[number][2])
            found |= (model.nibbles(keyed ^ states[number][1]) > 0).sum(axis=1) <= 8
            peeled = keyed ^ keys[number]
        # Rounds or steps left out, or a round too many.
        extra = model.permute(model.substitute(state ^ keys[-1]))
        for index, values in enumerate([*states, (extra,)]):
            for key in (np.zeros(1, np.uint64), *keys[max(index - 1, 0) : index + 2], keys[-1]):
                for value in values:
                    found |= _close(output ^ key, value)
        for key in keys:
            found |= _close(output, key)

        # What an attacker could make of the right output, or of the input, tells nothing.
        flipped = hamming_weight(output ^ model.words(right)) <= 1
        blanked = ((wrong == right) | (wrong == 0) | (wrong == inputs["plaintext"])).all(axis=1)
        bare = (wrong == model.blocks(state)) | (wrong == model.blocks(keys[-1]))
        found |= ((wrong == right) | bare).all(axis=1)
        return np.asarray(found & ~flipped & ~blanked)


def _close(left: Array, right: Array) -> Array:
    return np.asarray(hamming_weight(left ^ right) <= _CLOSE_BITS)


SOLVER: FaultSolver = _Present80()
