"""Faults in ML-DSA's signing. Each reveals s1, which is enough to forge.

But for the one in the stored key, they strike the first attempt. If that is rejected, the
signature comes from a sound attempt and shows nothing, so the attacker tries again.
"""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np

from leaklab._runtime import Array
from leaklab.attacks.playing.device import Chosen, Device
from leaklab.attacks.playing.scenario import Claim, GaveUp, Keys
from leaklab.attacks.scenarios import _mldsa
from leaklab.attacks.scenarios._aims import Abort, Aim, Randomise, Skip
from leaklab.attacks.scenarios._calls import stored
from leaklab.attacks.scenarios._reduction import echelon, require_fpylll
from leaklab.attacks.scenarios._signatures import (
    PATIENCE,
    key_pair,
    scenario,
    small_quotient,
)
from leaklab.captures.faults.firmware.bench import FirmwareFaults
from leaklab.targets.lattice.rings import unpack
from leaklab.targets.mldsa.encoding import RING, N, Q
from leaklab.targets.mldsa.model import SCHEMES, Scheme

#: The coefficients of y that an early abort leaves drawn, and those that a late one leaves zero.
#: The zero check allows that many.
_KEPT, _MISSED = 64, 3
#: The signatures of a batch: for each polynomial that is sought, and where thousands are needed.
_TRIES, _MANY = 4, 64
#: After this many alarms and nothing learned, the attacker concludes that the place is guarded.
#: The second figure is for a fault that is the same every time, and is tried run by run.
_ALARMS, _SINGLE_ALARMS = 6, 2
#: Among this many messages, one all but surely takes a single attempt.
_MESSAGES = 48

#: Takes a polynomial's number and a signature's c and z. Returns what that shows of s1: nothing
#: (``None``), or some of its polynomials by number.
Harvest: TypeAlias = Callable[[int, Array, Array], dict[int, Array] | None]


@dataclasses.dataclass
class _Siege:
    """Repeats a fault for each polynomial of s1 that is still unknown."""

    device: Device
    plan: FirmwareFaults
    found: dict[int, Array] = dataclasses.field(default_factory=dict)

    @property
    def scheme(self) -> Scheme:
        return SCHEMES[self.device.target.primitive]

    def take(
        self, aims: list[Aim], harvest: Harvest, tries: int, chosen: Chosen | None = None
    ) -> bool:
        """Whether it got all, and was not stopped by alarms. ``aims`` has one per polynomial."""
        device, alarms, learned = self.device, 0, False
        pools = [aim.faults(self.plan, device.random, device.budget) for aim in aims]
        while missing := [j for j in range(self.scheme.width) if j not in self.found]:
            sought = np.repeat(missing, tries)[: max(device.left, 1)]
            faults = np.array([pools[j][device.left - 1 - i] for i, j in enumerate(sought)])
            ended = device.disturb(self.plan, faults, chosen, timed=True, patience=PATIENCE)
            signatures = ended.outputs["signature"]
            for row in np.flatnonzero(ended.finished).tolist():
                j, one = int(sought[row]), signatures[row : row + 1]
                c, z = self.scheme.challenge(one)[0], self.scheme.unpack_z(one)[0]
                if j not in self.found and (more := harvest(j, c, z)) is not None:
                    self.found |= more
                    learned = True
            alarms += int(ended.detected.sum())
            if alarms >= _ALARMS and not learned:
                return False
        return True

    def claim(self, *notes: str) -> Claim:
        s1 = np.array([self.found[j] for j in range(self.scheme.width)])
        return Claim(_mldsa.required_key(self.device, s1), notes=notes)


def _quotient(scheme: Scheme, z: Array, c: Array, unknown: Array | None = None) -> Array | None:
    s = small_quotient(RING, z, c, np.sqrt(scheme.eta * (scheme.eta + 1) / 3), unknown)
    return s if s is not None and np.abs(s).max() <= scheme.eta else None


def _rotations(a: Array, powers: Array) -> Array:
    """x^power · a for each of the ``powers``, which make a last axis but one."""
    return np.concatenate([-a, a], axis=-1)[..., N + np.arange(N) - powers[:, None]]


def _loop_abort(device: Device) -> Claim:
    require_fpylll()
    siege = _Siege(device, _mldsa.signing_plan(device))
    scheme = siege.scheme
    equations: list[list[Array]] = [[] for _ in range(scheme.width)]

    def by_reduction(j: int, c: Array, z: Array) -> dict[int, Array] | None:
        # Where y is zero, z is small. That shows the places even if they were shuffled.
        drawn = np.flatnonzero(np.abs(z[j]) > scheme.beta)
        s = _quotient(scheme, z[j], c, drawn) if len(drawn) <= _KEPT else None
        return None if s is None else {j: s}

    def by_elimination(j: int, c: Array, z: Array) -> dict[int, Array] | None:
        if np.abs(z[j, -_MISSED:]).max() > scheme.beta:
            return None
        equations[j].append(np.vstack([_rotations(c, np.arange(N)), z[j]])[:, -_MISSED:].T)
        if len(equations[j]) * _MISSED < N:
            return {}
        rows, pivots = echelon(np.vstack(equations[j]), Q)
        return {j: rows[:, -1]} if pivots == [*range(N)] else {}

    def aborts(kept: int) -> list[Aim]:
        return [Abort("mldsa_expand_mask", j, kept=kept, items=N) for j in range(scheme.width)]

    if siege.take(aborts(_KEPT), by_reduction, _TRIES):
        return siege.claim()
    if siege.take(aborts(N - _MISSED), by_elimination, _MANY // scheme.width):
        return siege.claim(f"early aborts were detected; those that leave {_MISSED} zeros were not")
    raise GaveUp("early and late aborts both keep raising the alarm")


def _deterministic_keys(name: str, coins: Array) -> Keys:
    keys = key_pair(name, coins)
    return Keys({**keys.secret, "rnd": bytes(32)}, keys.public)


def _differential(device: Device) -> Claim:
    siege = _Siege(device, _mldsa.signing_plan(device))
    scheme, sound = siege.scheme, device.run("sign", count=_MESSAGES)
    quickest = [int(sound["cycles"].argmin())]
    signature, chosen = sound["signature"][quickest], {"message": sound["message"][quickest]}
    dc, dz = scheme.challenge(signature)[0], scheme.unpack_z(signature)[0]

    def by_division(_: int, c: Array, z: Array) -> dict[int, Array] | None:
        quotients = {j: _quotient(scheme, one, c - dc) for j, one in enumerate(z - dz)}
        return {j: s for j, s in quotients.items() if s is not None} or None

    hashing: list[Aim] = [Randomise("mldsa_hash_commitment", argument=1)] * scheme.width
    if siege.take(hashing, by_division, 1, chosen):
        return siege.claim()
    # Another nonce for one polynomial of y makes a valid signature that reuses all the others.
    others = [(j + 1) % scheme.width for j in range(scheme.width)]
    nonces: list[Aim] = [Randomise("mldsa_expand_mask", j, argument=1) for j in others]
    if siege.take(nonces, by_division, 2, chosen):
        return siege.claim("faults in the hash were detected; those in a nonce of y were not")
    raise GaveUp("faults in the hash and in a nonce of y both keep raising the alarm")


def _bare_product(scheme: Scheme, pk: Array, signature: Array) -> Array | None:
    """The key, if z is just c·s1."""
    inverse = RING.reciprocal(RING.ntt(scheme.challenge(signature)))
    s1 = RING.inverse_ntt(RING.ntt(scheme.unpack_z(signature)[0]) * inverse)
    return _mldsa.key_from(scheme, pk, s1)


def _without_nonce(aim: Aim, timed: bool, device: Device) -> Claim:
    scheme, plan = SCHEMES[device.target.primitive], _mldsa.signing_plan(device)
    fault, own = aim.faults(plan, device.random, 1), scheme.public_key(plan.inputs["sk"])
    tried = plan.inject(fault)
    if tried.finished[0] and _bare_product(scheme, own, tried.outputs["signature"]) is None:
        raise GaveUp("even on the copy the fault gives no key")
    alarms = 0
    while alarms < _SINGLE_ALARMS:
        ended = device.disturb(plan, fault, timed=timed, patience=PATIENCE)
        sk = _bare_product(scheme, _mldsa.public_key(device), ended.outputs["signature"])
        if sk is not None:
            return Claim(sk.tobytes())
        alarms += int(ended.detected[0])
    raise GaveUp("the fault keeps raising the alarm")


def _erased_bytes(scheme: Scheme, pk: Array, places: Array, signatures: Array) -> Iterator[int]:
    """The byte of the packed s1 that was zeroed for each signature.

    Each of its bits moves the verifier's approximation of w by a known vector. Moved back by the
    right ones, that lies near the edge of its range wherever the signature has a hint.
    """
    matrix, every = scheme.matrix(pk[:, :32])[0], unpack(np.arange(256, dtype="u1")[:, None], 1)
    seen = (scheme.approximation(pk, signatures), scheme.hints(signatures)[0])
    for place, c, w, hints in zip(places, scheme.challenge(signatures), *seen, strict=True):
        numbers, bits = np.divmod(8 * place + np.arange(8), scheme.s_bits)
        column = RING.inverse_ntt(matrix[:, numbers[0] // N] * RING.ntt(c))
        moves = _rotations(column, numbers % N).swapaxes(0, 1)[:, hints] << bits[:, None]
        yield int(np.abs(scheme.decompose(w[hints] - every @ moves)[1]).sum(axis=1).argmax())


def _zero_key(device: Device) -> Claim:
    scheme, plan = SCHEMES[device.target.primitive], _mldsa.signing_plan(device)
    sk, pk = np.zeros((1, scheme.sk_size), np.uint8), _mldsa.public_key(device)
    s1 = sk[0, scheme.secrets][: 32 * scheme.s_bits * scheme.width]
    for places in np.split(np.arange(len(s1)), [_ALARMS, *range(_MANY, len(s1), _MANY)]):
        faults = stored(plan, "sk", scheme.secrets.start + places)
        ended = device.disturb(plan, faults, timed=True, patience=PATIENCE)
        if not ended.finished.all():
            raise GaveUp("the fault keeps raising the alarm")
        s1[places] = [*_erased_bytes(scheme, pk, places, ended.outputs["signature"])]
    return Claim(_mldsa.required_key(device, scheme.unpack_sk(sk).s1[0]))


_scenario = functools.partial(scenario, primitives=tuple(SCHEMES))

SCENARIOS = (
    _scenario(
        name="loop-abort",
        summary=f"Ends a polynomial of y after {_KEPT} coefficients, and reduces a lattice for s1.",
        attack=_loop_abort,
        runs=4096,
    ),
    _scenario(
        name="zero-nonce",
        summary="Leaves y zero in signing, so that s1 is z/c.",
        attack=functools.partial(_without_nonce, Skip("mldsa_expand_masks"), True),
        runs=8,
    ),
    _scenario(
        name="skip-nonce-addition",
        summary="Skips adding y in signing, so that s1 is z/c.",
        attack=functools.partial(_without_nonce, Skip("mldsa_add_masks"), False),
        runs=64,
    ),
    _scenario(
        name="differential-fault",
        summary="Randomises the challenge of a deterministic signature, so that y is used twice.",
        keys=_deterministic_keys,
        attack=_differential,
        runs=256,
    ),
    _scenario(
        name="zero-key",
        summary="Zeroes a byte of the stored s1 for each signature, and works out what it was.",
        attack=_zero_key,
        runs=672,
    ),
)
