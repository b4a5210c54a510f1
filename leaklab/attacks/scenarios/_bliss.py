"""What the attacks on BLISS share: the draws of a copy, and gathering hints until the key falls."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from leaklab._runtime import Array
from leaklab._wording import amount
from leaklab.attacks.playing.device import Device
from leaklab.attacks.playing.scenario import Claim
from leaklab.attacks.scenarios._bliss_hints import Hints, key_from
from leaklab.targets.bliss import model
from leaklab.targets.lattice import sampling
from leaklab.targets.primitive import Rows

PRIMITIVES = tuple(model.SCHEMES)
#: The function that makes one draw, and its calls in an attempt: x₁ and x₂ of y₁, then of y₂.
DRAW, DRAWS = "sampler_cdt_draw", 4 * model.N
#: The key is tried for again when the signatures have grown by this factor.
_GROWTH = 1.2


def first_draws(runs: Rows) -> tuple[Array, Array]:
    """What a copy's runs draw in their first attempts, and the word of coins of each draw."""
    stream = model.attempt_coins(runs["coins"], runs["message"], 0)
    words = sampling.words(stream, model.SAMPLER.word_bytes)[:, :DRAWS]
    return sampling.signed(sampling.search(model.SAMPLER.bounds, words), words), words


def opened(runs: Rows) -> tuple[Array, Array]:
    """The places of the challenge, and z₁."""
    z1, _, digest = model.unpack_signature(runs["signature"])
    return model.challenge(digest), z1


class Gatherer:
    """Collects hints about a device's key."""

    def __init__(self, device: Device) -> None:
        self._device, self._parts = device, list[Hints]()
        self._count = self._tried = 0

    @property
    def used(self) -> str:
        """How many signatures gave hints, as a clause."""
        return f"it took hints from {amount(self._count, 'signature')}"

    def add(self, hints: Hints) -> Array | None:
        """The key, if it follows from all the hints so far."""
        device = self._device
        self._parts.append(hints)
        self._count += len(hints.places)
        if self._count < _GROWTH * self._tried and device.left:
            return None
        self._tried = self._count
        pk = np.frombuffer(device.public["pk"], np.uint8)[None]
        return key_from(Hints.joined(self._parts), device.target.primitive, pk, device.random)


def gathered(device: Device, batches: Iterable[Hints]) -> Claim:
    """The key, from as few of the ``batches`` as will do."""
    gatherer = Gatherer(device)
    for key in map(gatherer.add, batches):
        if key is not None:
            return Claim(key.tobytes())
    return Claim(notes=["the hints in these signatures are not enough"])
