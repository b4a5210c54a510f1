"""The single-trace attack of Primas, Pessl and Mangard on the inverse NTT, at reduced parameters.

Templates say what each butterfly may have held, and belief propagation finds the one input of the
transform that fits them all.
"""

from __future__ import annotations

import itertools

import numpy as np

from leaklab._bits import hamming_weight
from leaklab._runtime import Array
from leaklab.attacks.playing.device import Chosen, Device, Replica
from leaklab.attacks.playing.scenario import Claim, GaveUp, Keys, Scenario
from leaklab.attacks.scenarios._butterflies import Candidates, Network
from leaklab.attacks.scenarios._calls import bodies
from leaklab.attacks.scenarios._student import student_misfit
from leaklab.captures.faults.firmware.bench import FirmwareFaults
from leaklab.targets.ntt.model import RINGS

_FUNCTION = "ntt_inverse"
#: Profiling takes this many traces under each of this many values of the randomness.
_TRACES, _ORDERS = 4, 64
#: The templates are Student's t, as what a butterfly overwrites makes for heavy tails.
_FREEDOM = 30
#: Turns and values that are less likely than these are dropped.
_LEAST_CHANCE, _LEAST_ODDS = 1e-3, 1e-6


class _Layout:
    """Where in a trace of the function the butterflies lie, and in which order they ran."""

    def __init__(self, plan: FirmwareFaults, network: Network) -> None:
        clean, calls = plan.clean, bodies(plan, _FUNCTION)
        body, shape = calls[0], network.low.shape
        _, which, counts = np.unique(clean.pc[body], return_inverse=True, return_counts=True)
        steps = body[counts[which] == network.low.size]
        own = plan.firmware.symbol(_FUNCTION, code=True)
        steps = steps[np.isin(clean.pc[steps], range(own.address, own.address + own.size))]
        # A butterfly's last load of a coefficient tells which one it is.
        loads = steps[clean.bytes[steps] == network.ring.word_bits // 8]
        if not len(loads):
            raise GaveUp("this build has no loop over single butterflies")
        self.calls, self.cycles = len(calls), clean.cycle[body[-1] + 1] - clean.cycle[body[0]]
        steps, loads = steps.reshape(*shape, -1), loads.reshape(*shape, -1)[..., -1]
        self.order = clean.address[loads].argsort(axis=1).argsort(axis=1)
        self.starts = clean.cycle[steps[..., 0]] - clean.cycle[body[0]]
        self.length = int(np.diff(self.starts).min())

    def cut(self, traces: Array) -> Array:
        """Rows × calls × layers × turns × samples."""
        rate = round(traces.shape[1] / (self.calls * self.cycles))
        starts = rate * (self.starts + self.cycles * np.arange(self.calls)[:, None, None])
        return traces[:, starts[..., None] + np.arange(rate * self.length)]


def _features(network: Network, a: Array, b: Array, twiddle: Array) -> Array:
    """The weights of what a butterfly computes, and the distances between any two of those."""
    ring, (low, high) = network.ring, network.outputs(a, b, twiddle)
    product = (b - a) * twiddle
    multiple = product * pow(ring.q, -1, 1 << 16) << 16
    held = [a, b, a + b, b - a, twiddle + 0 * a, product, multiple, low, high]
    held += [a & 0xFFFF, b & 0xFFFF, low & 0xFFFF, high & 0xFFFF, (a + b - low) // ring.q]
    words = [one.astype(np.uint32) for one in held]
    words += [one ^ other for one, other in itertools.combinations(words, 2)]
    return np.moveaxis(np.array([hamming_weight(one) for one in words], np.float32), 0, -1)


def _whitener(residuals: Array) -> Array:
    """The matrix that gives ``residuals`` the identity as their covariance."""
    variances, axes = np.linalg.eigh(np.cov(residuals.reshape(-1, residuals.shape[-1]).T))
    return np.asarray(axes / np.sqrt(variances + 1e-3 * variances.mean()), np.float32)


def _score(distances: Array, dimensions: int) -> Array:
    """The log-likelihood of squared distances from a template."""
    return -student_misfit(np.maximum(distances, 0), dimensions, _FREEDOM)


class _Templates:
    """A butterfly's samples as a mean for its place, and a linear function of its features."""

    def __init__(self, copy: Replica, network: Network) -> None:
        self.network = network
        samples, state, self.layout, self.shuffled = _profile(copy, network)
        features = _features(network, *network.inputs(state), network.twiddles)
        self._places = samples.mean(axis=0)
        self._place_whitener = _whitener(samples - self._places)
        x, y = (
            (one - one.mean(axis=0)).reshape(-1, one.shape[-1]).astype(float)
            for one in (features, samples)
        )
        slopes = np.linalg.solve(x.T @ x + np.eye(x.shape[1]), x.T @ y)
        self._whitener = _whitener(y - x @ slopes)
        self._slopes = (slopes @ self._whitener).astype(np.float32)
        self._means = self._places @ self._whitener - features.mean(axis=0) @ self._slopes

    def _turns(self, samples: Array) -> Array:
        """Layers × butterflies × turns: the chance that a butterfly ran at that turn."""
        if not self.shuffled:
            return np.tile(np.eye(samples.shape[1]), (len(samples), 1, 1))
        apart = (self._places[:, :, None] - samples[:, None]) @ self._place_whitener
        chances = np.exp(_score((apart**2).sum(axis=-1), samples.shape[-1]).astype(float))
        # Sinkhorn's scaling: every butterfly has one turn, and every turn one butterfly.
        for axis in (1, 2) * 100:
            chances /= chances.sum(axis=axis, keepdims=True)
        return np.asarray(chances)

    def candidates(self, calls: Array) -> list[list[Candidates]]:
        """For each call and layer, from calls × layers × turns × samples."""
        network, turns = self.network, [self._turns(samples) for samples in calls]
        a, b = (one.ravel() for one in np.meshgrid(network.values, network.values))
        found: list[list[list[Candidates]]] = [[[] for _ in network.low] for _ in calls]
        for twiddle in np.unique(network.twiddles):
            expected = _features(network, a, b, twiddle) @ self._slopes
            norms = (expected**2).sum(axis=1)
            places = np.argwhere(network.twiddles == twiddle).tolist()
            for call, (layer, index) in itertools.product(range(len(calls)), places):
                chances = turns[call][layer, index]
                likely = chances > _LEAST_CHANCE
                y = calls[call, layer, likely] @ self._whitener - self._means[layer, index]
                distances = norms - 2 * y @ expected.T + (y**2).sum(axis=1, keepdims=True)
                scores = _score(distances, y.shape[1])
                odds = chances[likely] @ np.exp(scores - scores.max(axis=1, keepdims=True))
                kept = odds > _LEAST_ODDS
                possible = network.candidates(layer, index, a[kept], b[kept], odds[kept])
                found[call][layer].append(possible)
        return [[Candidates.joined(parts) for parts in layers] for layers in found]


def _profile(copy: Replica, network: Network) -> tuple[Array, Array, _Layout, bool]:
    """Rows × layers × butterflies × samples of the first call, and that call's input."""
    ring, parts, states = network.ring, [], []
    sizes = {field.name: field.size for field in copy.target.operation().inputs}
    # With its masks off, the first share is the secret itself.
    off = {"randomness": bytes(sizes["randomness"])} if "randomness" in sizes else {}
    layout, other = (_Layout(copy.plan("multiply", one), network) for one in (off, {}))
    shuffled = not np.array_equal(layout.order, other.order)
    for _ in range(_ORDERS if shuffled else 1):
        chosen = {"randomness": copy.random.bytes(sizes["randomness"])} if shuffled else off
        order = _Layout(copy.plan("multiply", chosen), network).order
        s, a = copy.random.integers(
            ring.q, size=(2, _TRACES * (1 if shuffled else _ORDERS), ring.n)
        )
        inputs: Chosen = {**chosen, "s": ring.pack(s), "a": ring.pack(a)}
        samples = layout.cut(copy.traces("multiply", inputs, window=_FUNCTION)[0])[:, 0]
        parts.append(np.take_along_axis(samples, order.argsort(axis=1)[None, ..., None], axis=2))
        s_hat, a_hat = ring.centre(ring.ntt(s)), ring.centre(ring.ntt(a))
        states.append(ring.montgomery(s_hat * ring.to_montgomery(a_hat)))
    return np.concatenate(parts), np.concatenate(states), layout, shuffled


def _one_trace(
    device: Device, network: Network, templates: _Templates, masked: bool
) -> tuple[float, bytes]:
    """The bits of doubt that a new trace leaves, and the likeliest s."""
    ring = network.ring
    a_hat = device.random.integers(1, ring.q, ring.n)
    trace, _ = device.traces(
        "multiply", {"a": ring.pack(ring.inverse_ntt(a_hat))}, window=_FUNCTION
    )
    # Two calls are two shares, or else the same computation twice.
    samples = templates.layout.cut(trace)[0, : 2 if masked else 1]
    beliefs = np.stack([network.propagate(one) for one in templates.candidates(samples)])
    product = network.values[beliefs.argmax(axis=-1)].sum(axis=0)
    s = ring.pack(ring.inverse_ntt(product * ring.reciprocal(a_hat)))
    return float(-(beliefs * np.log2(beliefs)).sum()), s.tobytes()


def _attack(device: Device) -> Claim:
    network, copy = Network(RINGS[device.target.primitive]), device.copy()
    templates = _Templates(copy, network)
    masked = copy.plan("multiply").firmware.has("masked_split")
    doubt, s = _one_trace(device, network, templates, masked)
    while doubt >= 1 and device.left:
        doubt, s = min((doubt, s), _one_trace(device, network, templates, masked))
    return Claim(
        s,
        notes=["it recovers each share by itself"] * masked
        + ["it first reads each butterfly's place from its addresses"] * templates.shuffled
        + [f"the beliefs leave {doubt:.0f} bits of doubt"] * (doubt >= 1),
    )


def _keys(primitive: str, coins: Array) -> Keys:
    return Keys({"s": RINGS[primitive].pack(RINGS[primitive].uniform(coins)).tobytes()})


SCENARIOS = (
    Scenario(
        name="ntt-template",
        channel="power",
        summary="Gets s from one trace of the inverse NTT, by templates and belief propagation.",
        primitives=("ntt257_reduced",),
        keys=_keys,
        attack=_attack,
        judge=lambda claim, truth: claim.key == truth.keys.secret["s"],
        runs=3,  # each is tried by itself, until one leaves no doubt
        withheld=("product",),
        countermeasure="shuffled",
        reduced=True,
    ),
)
