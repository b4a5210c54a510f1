"""The attacks on BlueJay against its countermeasures, and where they must fail."""

import pytest

from leaklab.attacks import play
from leaklab.attacks.playing.scenario import Claim, Keys, Truth
from leaklab.attacks.scenarios import _bluejay

full = pytest.mark.full
WORD_WISE = ",arithmetic=word-wise"


@pytest.mark.parametrize(
    "target",
    [
        "plain@cortex-m4",
        pytest.param("plain@cortex-m0", marks=full),
        *(pytest.param(f"{one}@cortex-m4", marks=full) for one in ("constant-time", "masked")),
        *(
            pytest.param(f"{one}@cortex-m4{WORD_WISE}", marks=[full] * (one != "shuffled"))
            for one in ("plain", "shuffled", "masked")
        ),
    ],
)
def test_one_trace_gives_the_payload(target):
    result = play("residue-trace", f"bluejay/{target}", seed=1)
    assert (result.verified, result.runs) == (True, 1)
    assert (len(result.key), len(result.recovered["payload"])) == (16, 224)


@pytest.mark.parametrize("seed", [111, *(pytest.param(one, marks=full) for one in range(112, 132))])
def test_the_victims_y_may_begin_and_end_unlike_the_copys(seed):
    assert play("residue-trace", "bluejay/plain", seed=seed).recovered["payload"]


@full
@pytest.mark.parametrize(
    ("variant", "seed"),
    [
        pytest.param("shuffled", 114, id="seven moduli mistaken"),
        pytest.param("plain", 135, id="a third digit that carries"),
        pytest.param("plain", 215, id="a first digit like its half"),
        pytest.param("plain", 120, id="a factor whose weight is misjudged"),
        pytest.param("masked", 116, id="two shares"),
    ],
)
def test_hard_numbers_are_read_word_wise(variant, seed):
    result = play("residue-trace", f"bluejay/{variant}@cortex-m4{WORD_WISE}", seed=seed)
    assert result.recovered["payload"]


@full
def test_enough_noise_hides_it():
    assert not play("residue-trace", "bluejay/plain", noise=300, seed=1).verified


@pytest.mark.parametrize(
    ("attack", "variant", "wins"),
    [
        ("suppress-randomiser", "plain", True),
        ("suppress-randomiser", "masked", True),
        ("suppress-randomiser", "ced", False),
        ("erase-modulus", "ced", True),
    ],
)
def test_suppressing_the_randomiser(attack, variant, wins):
    result = play(attack, f"bluejay/{variant}@cortex-m0{WORD_WISE}", seed=1)
    assert bool(result.verified) == wins
    assert (
        len(result.recovered["payload_start"]) == 112
        if wins
        else result.detected == result.runs > 0
    )


def test_the_judge_wants_the_key_and_the_payload():
    truth = Truth("bluejay", Keys({"session_key": b"key", "payload": b"payload"}), [])
    assert _bluejay.judge(Claim(b"key", {"payload_start": b"pay"}), truth)
    assert not _bluejay.judge(Claim(b"key", {"payload": b"other"}), truth)
    assert not _bluejay.judge(Claim(b"other"), truth)
