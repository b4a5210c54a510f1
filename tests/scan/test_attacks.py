"""Keys through scan chains, on built-in cores and on a user's own."""

import itertools
import re
from pathlib import Path

import numpy as np
import pytest

from leaklab import attacks
from leaklab.attacks.scanning import attempts
from leaklab.attacks.scanning._hummingbird.integral import _spectrum, _sums
from leaklab.attacks.scanning.linear import Span, vectors
from leaklab.captures.scan.chip import Chip
from leaklab.targets import load, present80, scaffold
from tests.support.small_cores import small_core

CIPHERS = ("aes128", "present80", "hummingbird1", "trivium")
PAPER = "hummingbird1/encryptor@rtl,architecture="


def scan(target, defence=None, seed=1, **options):
    """The result under a key that the test chose, and whether it is that key."""
    size = load(target).operation().inputs[0].size
    key = np.random.default_rng(seed).bytes(size)
    result = attacks.scan(target, defence, values={"key": key}, seed=seed, score=False, **options)
    assert result.key in (None, key)
    assert (result.verdict == "broken") == (result.key == key) == bool(result.verified)
    assert (result.bits_left == 0) == (result.key == key)
    return result


def winner(result):
    assert result.verdict == "broken", result
    return result.attempts[-1].attack, result.attempts[-1].route


@pytest.mark.parametrize("cipher", CIPHERS)
def test_an_undefended_chain_gives_the_key_in_any_order(cipher):
    for seed, (place, chains) in enumerate([("inside", 1), ("outside", None), ("inside", 13)]):
        result = scan(f"{cipher}/plain@rtl", seed=seed, key_register=place, chains=chains)
        assert winner(result) == ("differential", "mode-switch") and result.queries < 600


@pytest.mark.parametrize("cipher", CIPHERS)
@pytest.mark.parametrize("defence", ["xor", "misr"])
def test_compaction_does_not_stop_the_differential_attack(cipher, defence):
    assert winner(scan(f"{cipher}/plain@rtl", defence)) == ("differential", "mode-switch")


def test_a_single_parity_bit_is_enough_for_aes():
    assert scan("aes128/plain@rtl", "xor", chains=266).verified


def test_each_half_of_isolation_falls_by_the_other_route():
    result = scan("present80/plain@rtl", "reset")
    assert winner(result) == ("differential", "test-mode-only")
    assert result.attempts[0].outcome == "learnt nothing"
    assert winner(scan("present80/plain@rtl", "key-gate")) == ("differential", "mode-switch")


@pytest.mark.parametrize("cipher", CIPHERS)
def test_isolation_stops_every_attack(cipher):
    result = scan(f"{cipher}/plain@rtl", "isolation", key_register="inside", queries=20_000)
    assert (result.verdict, result.verified, result.exposed_cells) == ("sealed", False, 0)
    assert result.bits_left == 8 * load(f"{cipher}/plain@rtl").operation().inputs[0].size
    assert "found a wrong key" in [one.outcome for one in result.attempts]  # the gate's zeros


def test_a_signature_does_not_protect_the_partly_unrolled_hummingbird():
    assert winner(scan(f"{PAPER}partly-unrolled", "misr")) == ("integral", "mode-switch")


def test_masks_cancel_within_a_chain_and_a_failed_attack_is_no_clean_verdict():
    assert winner(scan("present80/masked@rtl")) == ("differential", "mode-switch")
    result = scan("present80/masked@rtl", "misr")
    assert (result.verdict, result.verified, result.bits_left) == ("exposed", False, 80)
    assert "a better one" in str(result)


def test_a_duplicated_core_falls_like_a_plain_one():
    assert scan("present80/ced@rtl", "misr").verified


@pytest.mark.parametrize(
    ("target", "defence", "route"),
    [
        ("xtea/plain@rtl", "reset", "test-mode-only"),
        ("present80/plain@rtl", "key-gate", "mode-switch"),
        ("trivium/masked@rtl", "none", "mode-switch"),
    ],
)
def test_shifting_states_in_finds_a_key_without_the_cipher(target, defence, route, monkeypatch):
    monkeypatch.setattr(attempts, "_attacks_on", lambda _: [attempts.SHIFT_IN])
    assert winner(scan(target, defence, chains=7)) == ("shift-in", route)


def test_an_own_core_without_a_primitive(tmp_path):
    scaffold(tmp_path / "own", "rtl")
    assert winner(scan(tmp_path / "own")) == ("shift-in", "mode-switch")
    assert scan(tmp_path / "own", "isolation").verdict == "sealed"


def test_outputs_that_any_key_reproduces_verify_none(tmp_path):
    body = """reg [7:0] k; reg d, y; assign done_o = d; assign y_o = {7'b0, y};
      always @(posedge clk_i) begin
        d <= start_i; k <= start_i ? key_i : {k[6:0], k[7] & k[0]}; y <= k == x_i && !start_i && d;
      end"""
    result = attacks.scan(small_core(tmp_path, body), seed=1, score=False)
    assert (result.verdict, result.key, result.bits_left) == ("exposed", None, 0)
    assert result.attempts[0].outcome == "learnt key bits, unverified"


def test_an_own_present_with_its_own_handshake_and_input_registers(tmp_path):
    folder = Path(present80.__file__).with_name("rtl")
    names = re.findall(r'"(\w+\.v)"', (folder / "plain.toml").read_text())
    (tmp_path / "own.v").write_text(
        """module own(input clk, input rst, input load, input go, input [79:0] k, input [63:0] p,
                      output [63:0] c, output ready);
          reg [79:0] key; reg [63:0] block; reg going;
          always @(posedge clk) begin going <= go; if (load) key <= k; if (go) block <= p; end
          present80_plain u(clk, !rst, going, key, block, c, ready);
        endmodule"""
    )
    (tmp_path / "target.toml").write_text(
        f"""primitive = "present80"
        [rtl]
        sources = {["own.v", *(str(folder / name) for name in names)]}
        top = "own"
        clock = "clk"
        reset = "rst"
        [operations.encrypt]
        setup = [{{ start = "load", latency = 1, fields = ["key"] }}]
        start = "go"
        done = "ready"
        fields = {{ key.port = "k", plaintext.port = "p", ciphertext.port = "c" }}"""
    )
    for defence in ("none", "misr+reset"):
        assert scan(tmp_path, defence, key_register="outside").verified


def test_the_attack_runs_on_the_exported_verilog():
    result = scan("present80/plain@rtl", "misr", bench="cocotb")
    assert result.verified and result.queries == scan("present80/plain@rtl", "misr").queries


def test_attacks_learn_of_the_key_through_responses_alone(monkeypatch):
    """With the scan outputs cut off, nothing else that an attack holds may lead it to the key."""
    for name in ("interrupt", "capture"):
        real = getattr(Chip, name)
        cut = lambda chip, *a, real=real, **k: real(chip, *a, **k) * (not chip._secrets)  # noqa: E731
        monkeypatch.setattr(Chip, name, cut)
    result = scan("present80/plain@rtl")
    assert (result.key, result.bits_left, len(result.attempts)) == (None, 80, 2)


def test_the_budget_of_queries_is_kept():
    result = scan("present80/plain@rtl", queries=50)
    assert result.verdict == "exposed" and 0 < result.queries <= 50
    assert result.attempts[0].outcome == "ran out of queries"


def test_a_span_holds_just_the_sums_of_its_members():
    members = vectors(np.random.default_rng(0).integers(2, size=(5, 9), dtype=np.uint8))
    sums = {
        int(np.bitwise_xor.reduce(np.array(members) * pick))
        for pick in itertools.product((0, 1), repeat=5)
    }
    span = Span(members)
    assert {vector for vector in range(512) if not span.reduced(vector)} == sums
    assert all(span.reduced(v ^ 77) == span.reduced(v) ^ span.reduced(77) for v in range(512))


def test_a_convolution_gives_the_sums_under_every_guess():
    f, g = np.random.default_rng(0).integers(2, size=(2, 1 << 16))
    sums, every = _sums(_spectrum(f), _spectrum(g)), np.arange(1 << 16)
    for guess in range(0, 1 << 16, 2111):
        assert sums[guess] == (f & g[every ^ guess]).sum() % 2


@pytest.mark.full
@pytest.mark.parametrize("cipher", CIPHERS)
def test_twenty_orders_under_each_compactor(cipher):
    for seed, defence in itertools.product(range(20), ("none", "xor", "misr")):
        place = ("inside", "outside")[seed % 2]
        assert scan(f"{cipher}/plain@rtl", defence, seed, key_register=place).verified, seed


@pytest.mark.full
@pytest.mark.parametrize("architecture", ["looped", "partly-unrolled", "unrolled"])
@pytest.mark.parametrize("cipher", ["hummingbird1", "hummingbird1_s3"])
def test_the_three_architectures_behind_a_signature(cipher, architecture):
    for seed, variant in enumerate(("encryptor", "decryptor")):
        assert scan(f"{cipher}/{variant}@rtl,architecture={architecture}", "misr", seed).verified
