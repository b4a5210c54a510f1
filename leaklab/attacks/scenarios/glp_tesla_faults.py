"""One fault in GLP's or ring-TESLA's key generation, signing or verification, and a few pairs.

The loop abort is that of Espitau, Fouque, Gérard and Tibouchi. The others are zeroing, skipping and
randomising faults, the kinds that Bindel, Buchmann and Krämer consider.
"""

from __future__ import annotations

import math

import numpy as np

from leaklab._runtime import Array
from leaklab.attacks.scenarios._aims import Abort, Randomise, Skip, Twice, Zero
from leaklab.attacks.scenarios._glp_tesla import SIGNERS, key_from
from leaklab.attacks.scenarios._signatures import forgery_attack, key_attack, small_quotient
from leaklab.targets.lattice.signer import MESSAGE_BYTES, SEED_BYTES, Signer
from leaklab.targets.primitive import Rows

#: The coefficients of y that the aborted loop draws: one turn of the masked one.
_KEPT = 32
#: Beyond this many that seem drawn, the fault missed the attempt that was released.
_MOST_UNKNOWN = 2 * _KEPT
#: s·c stays within this many deviations.
_PRODUCT_TAIL = 6
#: A fault shows only if its attempt is released, which may be as seldom as one time in nine.
_TRIES = 128


def _divided(
    scheme: Signer, run: Rows, dividend: Array, divisor: Array, unknown: Array | None = None
) -> Array | None:
    deviation = math.sqrt(scheme.noise.variance)
    s = small_quotient(scheme.ring, dividend, divisor, deviation, unknown)
    return None if s is None else key_from(scheme, run["pk"], s)


def _short_nonce(name: str, run: Rows) -> Array | None:
    """z = s·c + y. Where y was drawn, z is large, so a shuffled order hides nothing."""
    scheme = SIGNERS[name]
    (c,), (z,) = scheme.decode(run["signature"])
    drawn = np.abs(z) > _PRODUCT_TAIL * math.sqrt(scheme.weight * scheme.noise.variance)
    if drawn.sum() > _MOST_UNKNOWN:
        return None
    return _divided(scheme, run, z, c, np.flatnonzero(drawn))


def _no_nonce(name: str, run: Rows) -> Array | None:
    (c,), (z,) = SIGNERS[name].decode(run["signature"])
    return _divided(SIGNERS[name], run, z, c)


def _known_nonce(name: str, run: Rows) -> Array | None:
    """The first attempt's y came from no coins, or from memory that holds zeros."""
    scheme = SIGNERS[name]
    (c,), (z,) = scheme.decode(run["signature"])
    for coins in (b"", bytes(SEED_BYTES)):
        y = scheme.nonce(coins, 0, run["message"])[0, 0]
        if (key := _divided(scheme, run, z - y, c)) is not None:
            return key
    return None


def _no_error(name: str, run: Rows) -> Array | None:
    scheme = SIGNERS[name]
    return _divided(
        scheme, run, scheme.t(run["pk"])[0, 0], scheme.ring.inverse_ntt(scheme.a_hat[0])
    )


def _no_secret(name: str, run: Rows) -> Array | None:
    scheme = SIGNERS[name]
    return key_from(scheme, run["pk"], np.zeros(scheme.ring.n, np.int64))


def _keyless_signature(name: str, _: Array, random: np.random.Generator) -> Rows:
    """Well formed, and valid if t·c were zero."""
    scheme = SIGNERS[name]
    message = random.integers(256, size=(1, MESSAGE_BYTES), dtype=np.uint8)
    z = random.integers(-scheme.bound, scheme.bound, (1, scheme.ring.n))
    digest = scheme.digest(scheme.high(scheme.times_a(z)), message)
    return {"message": message, "signature": scheme.encode(digest, z)}


_ALL = tuple(SIGNERS)
_GLP, _TESLA = _ALL[:1], _ALL[1:]
_ABORT = Abort("secret_uniform", kept=_KEPT, items=512, timed=True)
_COMPARISON, _KEY_ADDITION = Skip("signing_equal"), Skip("secret_add")

_KEY_GENERATION = [
    key_attack("keygen", aim, exploit, name=name, summary=summary, primitives=_ALL, runs=16)
    for name, aim, exploit, summary in (
        (
            "zero-secret",
            Skip("signer_noise", 0),
            _no_secret,
            "Leaves s zero in key generation, so that the public key is the error.",
        ),
        (
            "zero-error",
            Skip("signer_noise", 1),
            _no_error,
            "Leaves the error zero in key generation, so that s is t/a.",
        ),
        (
            "skip-key-addition",
            _KEY_ADDITION,
            _no_error,
            "Skips adding the error in key generation, so that s is t/a.",
        ),
        (
            "randomise-error",
            Randomise("signer_noise", 1, argument=0, byte=1),
            _no_error,
            "Randomises a byte of the address to which the error is drawn, so that s is t/a.",
        ),
    )
]

_SIGNING = [
    key_attack(
        "sign",
        _ABORT,
        _short_nonce,
        reduces=True,
        name="loop-abort",
        summary=f"Stops drawing y after {_KEPT} coefficients, and finds s by lattice reduction.",
        primitives=_ALL,
    ),
    *(
        key_attack(
            "sign", aim, exploit, name=name, summary=summary, primitives=primitives, runs=_TRIES
        )
        for name, primitives, aim, exploit, summary in (
            # With y = 0, ring-TESLA's commitments are 0 and it rejects the attempt.
            (
                "zero-nonce",
                _GLP,
                Skip("secret_uniform", timed=True),
                _no_nonce,
                "Leaves y zero in signing, so that s is z/c.",
            ),
            (
                "zero-coins",
                _ALL,
                Zero("secret_start", argument=1, timed=True),
                _known_nonce,
                "Zeroes the length of the coins, so that y is known and s is (z - y)/c.",
            ),
            (
                "randomise-coins",
                _ALL,
                Randomise("secret_start", argument=0, byte=1, timed=True),
                _known_nonce,
                "Randomises a byte of the coins' address until it points at zeros and y is known.",
            ),
            *(
                (
                    "skip-nonce-addition",
                    primitives,
                    aim,
                    _no_nonce,
                    "Skips adding y in signing, so that s is z/c.",
                )
                for primitives, aim in (
                    (_GLP, Skip("secret_add", 1, timed=True)),
                    # Ring-TESLA first draws c by rejection, so no one delay suits every run.
                    (_TESLA, Skip("secret_add")),
                )
            ),
        )
    ),
]

_VERIFICATION = [
    forgery_attack(aim, _keyless_signature, name=name, summary=summary, primitives=primitives)
    for name, primitives, aim, summary in (
        (
            "zero-challenge",
            _ALL,
            Skip("scheme_challenge"),
            "Leaves c zero in verification, so that a signature made without a key passes.",
        ),
        (
            "skip-subtraction",
            _GLP,
            Skip("poly_subtract"),
            "Skips subtracting t*c in verification, so that a signature made without a key passes.",
        ),
        (
            "skip-comparison",
            _ALL,
            _COMPARISON,
            "Skips comparing the hashes in verification, so that any short signature passes.",
        ),
        (
            "randomise-verdict",
            _ALL,
            Randomise("signing_equal"),
            "Randomises a byte of the comparison's result, so that any short signature passes.",
        ),
    )
]

_DOUBLE = [
    key_attack(
        "sign",
        Twice.of(_ABORT),
        _short_nonce,
        reduces=True,
        name="loop-abort-double",
        summary="Aborts the drawing of y in both computations, which recomputation misses.",
        primitives=_ALL,
        breaks="ced,check=recompute",
        countermeasure=None,
    ),
    forgery_attack(
        Twice.of(_COMPARISON),
        _keyless_signature,
        name="skip-comparison-double",
        summary="Skips comparing the hashes in both computations of a verification.",
        primitives=_ALL,
        breaks="ced",
        countermeasure=None,
    ),
    key_attack(
        "keygen",
        Twice.of(_KEY_ADDITION),
        _no_error,
        name="skip-key-addition-double",
        summary="Skips adding the error in both computations of a key generation.",
        primitives=_GLP,
        runs=4,
        breaks="ced",
        countermeasure=None,
    ),
]

SCENARIOS = (*_SIGNING, *_KEY_GENERATION, *_VERIFICATION, *_DOUBLE)
