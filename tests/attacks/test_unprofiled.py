"""Models, DPA, regression, products and sums, against plain float64 references."""

import json

import numpy as np
import pytest

from leaklab.attacks import cpa, dpa, lra
from leaklab.attacks.power import search
from leaklab.captures import ArrayTraces
from leaklab.errors import InputError
from leaklab.targets.aes128 import model
from tests.support.leaky import (
    BITS,
    KEY,
    PLACES,
    SAMPLES,
    SBOX,
    WEIGHTS,
    Shredded,
    hypotheses,
    leaky,
    peak_correlations,
)

VALUES = np.arange(256)
#: Few traces are multiplied directly, and many are summed by class.
BOTH_PATHS = pytest.mark.parametrize("rows", [100, 600])
VARIANTS = {
    "cpa": (cpa, {}),
    "dpa": (dpa, {}),
    "lra": (lra, {}),
    "products": (cpa, {"reach": 2}),
    "sums": (cpa, {"integrate": 3, "stride": 2}),
}
EVERY_VARIANT = pytest.mark.parametrize(("attack", "options"), VARIANTS.values(), ids=VARIANTS)


@BOTH_PATHS
@pytest.mark.parametrize(
    ("name", "leak"),
    [
        ("weight", WEIGHTS),
        ("identity", VALUES),
        ("bit5", BITS[:, 5]),
        (lambda value: 1e9 + (value % 7) ** 2, (VALUES % 7) ** 2),
        ("distance", WEIGHTS[VALUES ^ model.INVERSE_SBOX]),
    ],
)
def test_models_match_pearson(rows, name, leak):
    traces, data = leaky(rows, leak=leak / leak.std(), noise=0.5)
    result = cpa(traces, SBOX, predict=name, **data)
    expected = peak_correlations(traces, leak[hypotheses(data["plaintext"])])
    np.testing.assert_allclose(np.abs(result.scores), expected, atol=1e-6)
    assert result.key == KEY.tobytes()


def test_cpa_matches_scalib():
    from scalib.attacks import Cpa

    # Where every plaintext value occurs equally often, SCALib's figure is Pearson's times
    # sqrt(n / (n - 1)).
    rng = np.random.default_rng(3)
    data = {"plaintext": rng.permuted(np.tile(VALUES[:, None], (2, 16)), axis=0)}
    traces = rng.normal(0, 1, (512, SAMPLES))
    traces[:, PLACES] += WEIGHTS[model.SBOX[data["plaintext"] ^ KEY]]
    traces = np.rint(8 * traces).astype(np.int16)
    theirs = Cpa(256, Cpa.Xor)
    theirs.fit_u(traces, data["plaintext"].astype(np.uint16))
    models = np.broadcast_to(WEIGHTS[model.SBOX][:, None], (16, 256, SAMPLES))
    expected = np.abs(theirs.get_correlation(np.ascontiguousarray(models, np.float64))).max(axis=2)
    expected *= np.sqrt(511 / 512)
    np.testing.assert_allclose(np.abs(cpa(traces, SBOX, **data).scores), expected, atol=1e-9)


@pytest.mark.parametrize("rows", [100, 600])
def test_a_model_of_known_value_and_guess(rows):
    traces, data = leaky(rows)
    traces[:, PLACES] = WEIGHTS[model.SBOX[data["plaintext"] + KEY]]
    table = WEIGHTS[model.SBOX].tolist()
    result = cpa(traces, SBOX, predict=lambda known, guess: table[(known + guess) % 256], **data)
    assert result.key == KEY.tobytes()


def test_a_tie_with_the_complement_is_reported_and_enumeration_settles_it():
    traces, data = leaky(100, leak=WEIGHTS[model.INVERSE_SBOX], noise=0.1)

    def before_the_sbox(known, guess):
        return (known ^ guess).bit_count()

    result = cpa(traces, SBOX, predict=before_the_sbox, **data)
    for part, byte in zip(result.parts, KEY.tolist(), strict=True):
        assert {part.guess, *part.ties} == {byte, byte ^ 0xFF}
    assert result.key is None
    assert cpa(traces, SBOX, predict=before_the_sbox, budget=1 << 16, **data).key == KEY.tobytes()


@BOTH_PATHS
def test_dpa_gives_the_difference_of_means(rows):
    traces, data = leaky(rows, leak=3.0 * BITS[:, 2])
    ones = BITS[hypotheses(data["plaintext"]), 2]
    count = ones.sum(axis=0)
    differences = np.tensordot(traces, ones / count - (1 - ones) / (rows - count), (0, 0))
    expected = np.take_along_axis(differences, np.abs(differences).argmax(axis=0)[None], 0)[0]
    result = dpa(traces, SBOX, bit=2, **data)
    np.testing.assert_allclose(result.scores, expected, atol=1e-6)
    assert result.key == KEY.tobytes()


def best_r_squared(traces, values):
    basis = np.column_stack([np.ones(len(values)), BITS[values]])
    residual = traces - basis @ np.linalg.lstsq(basis, traces, rcond=None)[0]
    return (1 - residual.var(axis=0) / traces.var(axis=0)).max()


@pytest.mark.parametrize("rows", [40, 300])
def test_regression_matches_least_squares_where_bits_weigh_differently(rows):
    traces, data = leaky(rows, leak=BITS @ [1, -1, 2, -2, 1, -1, 3, -3], noise=0.5)
    result = lra(traces, SBOX, **data)
    values = hypotheses(data["plaintext"])
    expected = [best_r_squared(traces, values[:, 3, guess]) for guess in range(256)]
    np.testing.assert_allclose(result.scores[3], expected, atol=1e-9)
    assert result.key == KEY.tobytes()
    assert cpa(traces, SBOX, **data).key is None


def test_regression_on_a_transition_matches_least_squares():
    traces, data = leaky(200, leak=0 * WEIGHTS)
    ciphertext = data["ciphertext"]
    guesses = np.arange(256, dtype=np.uint8)
    toggles = model.INVERSE_SBOX[ciphertext[:, :, None] ^ guesses]
    toggles ^= ciphertext[:, model.SHIFT_ROWS, None]
    traces[:, PLACES] += 2 * WEIGHTS[toggles[:, np.arange(16), model.round_keys(KEY)[10]]]
    result = lra(traces, "aes128.last-round-hd", **data)
    expected = [best_r_squared(traces, toggles[:, 5, guess]) for guess in range(256)]
    np.testing.assert_allclose(result.scores[5], expected, atol=1e-9)
    assert result.key == KEY.tobytes()


@pytest.mark.parametrize(
    ("options", "pairs"),
    [
        (
            {"pairs": [(4, 3), (range(5, 7), range(30, 32))]},
            [(3, 4), (5, 30), (5, 31), (6, 30), (6, 31)],
        ),
        ({"reach": 1, "samples": range(3, 6)}, [(3, 3), (3, 4), (4, 4), (4, 5), (5, 5)]),
    ],
)
def test_second_order_matches_centred_products(options, pairs):
    traces, data = leaky(800, masked=True, noise=0.3)
    traces += 30_000
    centred, (first, second) = traces - traces.mean(axis=0), np.transpose(pairs)
    predictions = WEIGHTS[hypotheses(data["plaintext"])]
    expected = peak_correlations(centred[:, first] * centred[:, second], predictions)
    result = cpa(traces, SBOX, **options, **data)
    np.testing.assert_allclose(np.abs(result.scores), expected, atol=1e-6)
    part = result.parts[0]
    assert (part.guess, part.sample, part.second_sample, result.samples) == (KEY[0], 3, 4, 5)


@pytest.mark.parametrize(("count", "stride"), [(2, 1), (7, 3), (16, 2)])
def test_integration_matches_plain_sums(count, stride):
    traces, data = leaky(200)
    starts = range(2, SAMPLES - (count - 1) * stride)
    sums = np.stack([traces[:, at::stride][:, :count].sum(axis=1) for at in starts], axis=1)
    result = cpa(traces, SBOX, integrate=count, stride=stride, samples=range(2, 99), **data)
    expected = peak_correlations(sums, WEIGHTS[hypotheses(data["plaintext"])])
    np.testing.assert_allclose(np.abs(result.scores), expected, atol=1e-9)


@EVERY_VARIANT
def test_types_layouts_batches_and_passes_give_one_result(attack, options, monkeypatch):
    traces, data = leaky(200)
    traces = np.rint(4 * traces + 40).astype(np.int8)
    expected = attack(traces, SBOX, **options, **data).scores
    layouts = [traces.astype(kind) for kind in ("u1", ">i2", "u2", "i4", "f4", ">f8")]
    layouts += [np.asfortranarray(traces + np.int16(30_000)), traces.repeat(2, axis=1)[:, ::2]]
    for layout in layouts[:: 3 if attack is lra else 1]:
        found = attack(layout, SBOX, **options, **data).scores
        np.testing.assert_allclose(found, expected, atol=1e-6)
    monkeypatch.setattr(search, "PASS_BYTES", 1 << 20)
    found = attack(Shredded(traces, {"plaintext": data["plaintext"]}), SBOX, **options).scores
    np.testing.assert_allclose(found, expected, atol=1e-6)


@pytest.mark.full
@pytest.mark.parametrize("dtype", ["int16", "float32"])
def test_a_large_offset_over_200_000_traces(dtype):
    traces, data = leaky(200_000, noise=4)
    traces = np.rint(traces + 30_000).astype(dtype)
    values = hypotheses(data["plaintext"][:, :1])[:, :, :8]
    expected = peak_correlations(traces, WEIGHTS[values])[0]
    np.testing.assert_allclose(np.abs(cpa(traces, SBOX, **data).scores[0, :8]), expected, 1e-9)
    expected = best_r_squared(traces.astype(np.float64), values[:, 0, 0])
    assert lra(traces, SBOX, **data).scores[0, 0] == pytest.approx(expected, rel=1e-6)


@EVERY_VARIANT
@BOTH_PATHS
def test_padding_and_broken_samples_change_nothing(attack, options, rows):
    traces, data = leaky(rows)
    traces[:, 0], traces[0, 1], traces[9, 2], traces[:, 3] = 0.1, np.nan, np.inf, traces[:, 4]
    data["length"] = np.where(np.arange(rows) % 3, SAMPLES, 25)
    result = attack(ArrayTraces(traces, data), SBOX, **options)
    traces[::3, 25:] = 1e6
    padded = attack(ArrayTraces(traces, data), SBOX, **options)
    np.testing.assert_array_equal(padded.scores, result.scores)
    assert np.isfinite(result.scores).all() and np.isfinite(result.log_likelihoods).all()
    assert any("NaN or infinite" in note for note in result.notes)


@EVERY_VARIANT
def test_what_cannot_give_a_key_gives_none(attack, options, tmp_path):
    traces, data = leaky(200, leak=0 * WEIGHTS)
    plaintext = data["plaintext"]
    cases = {
        "noise": ArrayTraces(traces, {"plaintext": plaintext}),
        "no sample varies": ArrayTraces(0 * traces, {"plaintext": plaintext}),
        "never varies": ArrayTraces(traces, {"plaintext": 0 * plaintext}),
        "key varies": ArrayTraces(traces, {"plaintext": plaintext, "key": plaintext}),
        "": ArrayTraces(traces[:3], {"plaintext": plaintext[:3]}),
    }
    for reason, source in cases.items():
        result = attack(source, SBOX, **options)
        assert reason in result.reasons[0]
        assert json.loads(result.to_json())["key"] is None
        assert result.bits_left > 115
    assert len(result.plot().axes) == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"predict": "wieght"}, "did you mean 'weight'"),
        ({"predict": "bit8"}, "bits 0 to 7"),
        ({"predict": lambda value: 1 / (value - 9)}, r"raised ZeroDivisionError.*given 9"),
        ({"predict": lambda value: None}, "must return a finite number"),
        ({"predict": lambda value: 3}, "3 for every input"),
        ({"predict": "gone.py:leak"}, "gone.py does not exist"),
        ({"order": 3}, "1 or 2"),
        ({"pairs": [(1, 40)]}, "sample 40 of a pair lies outside"),
        ({"pairs": [1, 2]}, "two samples"),
        ({"pairs": [(1, 2)], "reach": 3}, "not both"),
        ({"integrate": 41}, "cannot sum 41"),
        ({"integrate": 2, "order": 2}, "order 1 only"),
        ({"stride": 2}, "needs the number"),
        ({"budget": -1}, "budget must be"),
        ({"budget": 9, "ciphertext": None}, "needs a plaintext and its ciphertext"),
        ({"known": {"plaintext": bytes(16)}}, "plaintext and ciphertext"),
        ({"intergrate": 2}, "did you mean 'integrate'"),
    ],
)
def test_bad_input_is_named(options, message):
    traces, data = leaky(20)
    with pytest.raises(InputError, match=message):
        cpa(traces, SBOX, **{**data, **options})
