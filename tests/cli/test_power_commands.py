"""``attack``, ``profile`` and ``score`` from the command line."""

import pytest

from leaklab.captures import ArrayTraces, save
from tests.support.commands import leaklab
from tests.support.leaky import KEY, leaky, leaky_set

HEX = KEY.tobytes().hex()


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(leaky_set(1500, noise=0.5), "plain.h5")
    save(leaky_set(1500, noise=0.3, masked=True), "masked.h5")
    (tmp_path / "own.py").write_text(
        "def leak(value):\n    return bin(value).count('1')\n\n"
        "def broken(value):\n    raise KeyError(value)\n"
    )


@pytest.mark.parametrize(
    "command",
    [
        "cpa plain.h5 --predict own.py:leak",
        "cpa plain.h5 --integrate 2 --stride 3",
        "dpa plain.h5 --bit 3",
        "lra plain.h5 -n 200 --point aes128.sbox",
        "cpa masked.h5 --order 2",
        "cpa masked.h5 --pair 3:35,4:36 --pair 0,1",
    ],
)
def test_attacks(command):
    done = leaklab("attack", *command.split(), "--json")
    assert (done.status, done.json["key"], done.json["verified"]) == (0, HEX, True)


def test_profile_then_template_then_score(tmp_path):
    made = leaklab("profile", "plain.h5", "-o", "p.npz", "--method", "lda", "--json").json
    assert (made["traces"], made["method"], made["point"]) == (1500, "lda", "aes128.sbox")
    traces, data = leaky(90, seed=2, noise=0.5)
    save(ArrayTraces(traces, data), "new.h5")
    found = leaklab("attack", "template", "new.h5", "--profile", "p.npz", "--json").json
    assert (found["key"], found["verified"], found["bits_left"]) == (HEX, True, 0)
    command = "score template new.h5 --profile p.npz --repeats 3 --steps 2 --plot s.png --json"
    scored = leaklab(*command.split(), "--known-key", HEX).json
    assert (scored["counts"], scored["success_rate"][-1], scored["repeats"]) == ([15, 30], 1, 3)
    assert (tmp_path / "s.png").read_bytes().startswith(b"\x89PNG")


def test_a_budget_and_one_pair_finish_an_attack():
    traces, data = leaky(30)
    save(ArrayTraces(traces, {"plaintext": data["plaintext"]}), "few.h5")
    pair = [f"--{name}={rows[0].tobytes().hex()}" for name, rows in data.items()]
    found = leaklab("attack", "cpa", "few.h5", "--budget", "2^18", *pair, "--json").json
    assert (found["key"], found["verified"], found["enumerated"] > 1) == (HEX, True, True)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("attack cpa plain.h5 --predict own.py:broken", "raised KeyError"),
        ("attack cpa plain.h5 --predict own.py:gone", "no function 'gone'"),
        ("attack cpa plain.h5 --pair 1", "--pair takes"),
        ("attack cpa plain.h5 --budget lots", "--budget takes"),
        ("attack cpa plain.h5 --plaintext 00", "plaintext and ciphertext"),
        ("attack template plain.h5 --profile plain.h5", "not a profile"),
        ("attack template plain.h5", "--profile"),
        ("profile plain.h5 -o masked.h5", "already exists"),
        ("score cpa plain.h5 -n 1000", "--reorder"),
        ("score cpa plain.h5 --repeats 0", "--repeats"),
    ],
)
def test_bad_input_is_one_line(command, message):
    assert message in leaklab(*command.split()).error
