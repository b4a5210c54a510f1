"""Whole campaigns, as a user runs them."""

import csv

import pytest

from leaklab.attacks import fault
from tests.support.commands import leaklab

KEY = "2b7e151628aed2a6abf7158809cf4f3c"
PIN = {
    "pin": 'size = 4, role = "secret", default = "01020304"',
    "guess": 'size = 4, role = "public"',
    "granted": 'size = 1, role = "output"',
}
CHECK = """LL_NOINLINE void alarm(void) { for (;;) LL_BARRIER(); }
static LL_NOINLINE int same(const uint8_t *pin, const uint8_t *guess) {
    for (int i = 0; i < 4; i++)
        if (pin[i] != guess[i]) return 0;
    return 0x5a;
}
void f(const uint8_t *pin, const uint8_t *guess, uint8_t *granted) {
    %s
}"""
WEAK = CHECK % "*granted = same(pin, guess) ? 0xa5 : 0;"
HARDENED = (
    CHECK
    % """volatile int first = same(pin, guess), second = same(pin, guess);
    if (first != second) alarm();
    *granted = (uint8_t)((first & second) * 2);"""
)


@pytest.mark.parametrize("core", ["cortex-m4", "cortex-m0"])
def test_plain_aes_gives_up_its_key(core, tmp_path):
    done = leaklab(
        "fault",
        f"aes128/plain@{core}",
        "--key",
        KEY,
        "--seed",
        1,
        "--json",
        "--plot",
        tmp_path / "map.png",
    )
    result = done.json
    assert (done.status, result["key"], result["verified"]) == (1, KEY, True)
    assert sum(result["outcomes"].values()) == result["runs"] == result["possible"]
    assert all(
        result["outcomes"][name] for name in ("no_effect", "crash", "wrong_output", "exploitable")
    )
    for name, count in result["outcomes"].items():
        assert sum(line["outcomes"][name] for line in result["lines"]) == count
    assert (tmp_path / "map.png").stat().st_size > 10_000


def test_recomputation_stops_single_faults_and_says_what_still_breaks_it(tmp_path):
    result = fault("aes128/ced@cortex-m4", values={"key": KEY}, seed=1)
    assert (result.verdict, result.outcomes["exploitable"], result.key) == (
        "none-detected",
        0,
        None,
    )
    assert result.runs == result.possible and result.outcomes["detected"] > 50_000
    assert {"ll_verify_output", "memcpy"} <= {line.function for line in result.lines}
    assert [(one.attack, one.key.hex(), one.verified) for one in result.follow_ups] == [
        ("double fault", KEY, True),
        ("sifa", KEY, True),
    ]
    assert str(result).count("still breaks it") == 2
    result.save_outputs(tmp_path / "wrong.csv")
    with (tmp_path / "wrong.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == result.released == result.outcomes["wrong_output"]
    assert len(result.to_dict()["wrong_outputs"]) == result.released


@pytest.mark.full
@pytest.mark.parametrize("seed", [2, 3, 4])
@pytest.mark.parametrize("core", ["cortex-m4", "cortex-m0"])
def test_recomputation_stops_every_skip_and_register_fault(core, seed):
    result = fault(f"aes128/ced@{core}", faults=["all"], follow_up=False, seed=seed)
    assert result.outcomes["exploitable"] == 0 and result.runs == result.possible


def test_a_double_fault_campaign_breaks_recomputation():
    result = fault(
        "aes128/ced@cortex-m4", double=True, faults=["skip"], values={"key": KEY}, seed=1
    )
    assert (result.verdict, result.key.hex()) == ("vulnerable", KEY)
    assert len(next(result.wrong_outputs()).faults) == 2


def test_parity_catches_most_faults_but_not_all():
    outcomes = fault("aes128/ced@cortex-m4,scheme=parity", 20_000, seed=1).outcomes
    assert outcomes["detected"] > 2 * (outcomes["wrong_output"] + outcomes["exploitable"])
    assert outcomes["exploitable"]


def test_a_sample_is_the_same_on_any_number_of_threads():
    first, second = (
        fault("aes128/plain", 3000, faults=["all"], on=["all"], seed=2, jobs=jobs)
        for jobs in (1, 3)
    )
    assert first.to_dict() == second.to_dict() and first.runs == 3000 < first.possible


def test_faults_can_be_aimed():
    def hit(**aim):
        result = fault("aes128/plain", faults=["flip"], seed=1, **aim)
        return [one.faults[0] for one in result.wrong_outputs()]

    assert {one.function for one in hit(functions=["sub_bytes"])} == {"sub_bytes"}
    assert {one.function for one in hit(functions=["xtime"], window="mix_columns")} == {"xtime"}
    (line,) = {(one.file, one.line) for one in hit(lines=["plain.c:36"])}
    assert line == ("leaklab/targets/aes128/firmware/plain.c", 36)
    assert {one.cycle // 100 for one in hit(window="2002:2100")} == {20}


def test_early_faults_give_wrong_outputs_but_no_key():
    result = fault("aes128/plain", functions=["xtime"], window="0:2500", seed=1)
    assert result.outcomes["wrong_output"] > 100 and result.key is None


def test_a_pin_check_falls_until_it_is_hardened(own_target):
    options = ("--input", "guess=09090909", "--fault", "skip", "--json")
    weak = leaklab("fault", own_target(WEAK, PIN), "--goal", "granted=a5", *options)
    assert weak.status == 1 and weak.json["wrong_outputs"][0]["faults"][0]["file"] == "own.c"
    options += ("--goal", "granted=b4", "--detected", "alarm")
    hardened = leaklab("fault", own_target(HARDENED, PIN), *options)
    assert (hardened.status, hardened.json["outcomes"]["exploitable"]) == (0, 0)
    assert hardened.json["outcomes"]["detected"]
    assert (
        leaklab("fault", own_target(HARDENED, PIN), "--double", "--fault", "flip", *options).status
        == 1
    )


def test_double_faults_reach_a_check_that_the_clean_run_never_does(own_target):
    code = """void f(const uint32_t *pin, const uint32_t *guess, uint8_t *opened) {
        const volatile uint32_t *a = pin, *b = guess;
        if (*a == *b) {
            if (*a != *b) leaklab_fault_detected();
            *opened = 1;
        }
    }"""
    roles = {"pin": (4, "secret"), "guess": (4, "public"), "opened": (1, "output")}
    fields = {name: f'size = {size}, role = "{role}"' for name, (size, role) in roles.items()}
    lock, options = own_target(code, fields, "opt = 2"), {"goal": {"opened": "01"}, "seed": 1}
    assert fault(lock, faults=["skip"], **options).verdict == "none-detected"
    for runs in (None, 1000):
        result = fault(lock, runs, faults=["skip"], double=True, **options)
        assert (result.verdict, result.runs) == ("vulnerable", result.possible)


def test_wrong_outputs_count_where_nothing_can_judge_them(own_target):
    result = fault(own_target(WEAK, PIN), faults=["skip"], values={"guess": "09090909"})
    assert result.verdict == "vulnerable" and not result.outcomes["exploitable"] and result.notes
    reported = fault(
        own_target(WEAK, PIN),
        faults=["skip"],
        values={"guess": "09090909"},
        detected={"granted": "a5"},
    )
    assert reported.outcomes["detected"] and reported.released < result.released


def test_a_disclosed_secret_is_exploitable(own_target):
    fields = {"secret": 'size = 4, role = "secret"', "y": 'size = 4, role = "output"'}
    code = "void f(uint32_t *secret, uint32_t *y) { *y = *secret ^ 0x11111111; }"
    (first, *_) = fault(
        own_target(code, fields), faults=["skip"], values={"secret": "a1b2c3d4"}
    ).wrong_outputs()
    assert first.exploitable and first.outputs["y"].hex() == "a1b2c3d4"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--fault skp", "did you mean 'skip'"),
        ("--on ram", "unknown place"),
        ("--function sub_byte", "did you mean 'sub_bytes'"),
        ("--line plain.c", "FILE:N"),
        ("--line plain.c:2", "no instruction"),
        ("--window 99999:", "no instruction"),
        ("--goal cyphertext=00", "did you mean 'ciphertext'"),
        ("--detected sub_bytes", "without faults reaches"),
        ("--model flip", "--fault"),
        ("--fault loop-abort --function sub_bytes", "no place"),
        ("-n 0", "number of runs"),
    ],
)
def test_mistakes_are_named(options, message):
    assert message in leaklab("fault", "aes128/plain", *options.split()).error
