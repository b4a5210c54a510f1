"""The unmodified chipwhisperer package against the virtual scope."""

import collections
import inspect
import re
import sys
import time
from unittest import mock

import chipwhisperer as cw
import chipwhisperer.analyzer as cwa
import numpy as np
import pytest

import leaklab
from leaklab import targets
from leaklab.captures.virtual import VirtualScope
from leaklab.captures.virtual.settings import Group, Setting
from leaklab.errors import InputError, LeaklabError
from tests.support.commands import ROOT
from tests.support.virtual import CIPHERTEXT, KEY, MODELS, PLAINTEXT, holding, image

VERSIONS = {"1.1": cw.targets.SimpleSerial, "2.1": cw.targets.SimpleSerial2}


@pytest.fixture(autouse=True)
def no_sleeping(monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda seconds: None)


def connect(board, version, model=None, variant="plain"):
    text = image(f"aes128/{variant},board={board},simpleserial={version}").intel_hex()
    scope = holding(text, model or MODELS[board])
    return scope, cw.target(scope, VERSIONS[version])


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("board", MODELS)
def test_every_board_boots_and_gives_the_known_answer(board, version, caplog):
    scope, target = connect(board, version)
    trace = cw.capture_trace(scope, target, bytearray(PLAINTEXT), bytearray(KEY))
    assert (trace.textout, trace.wave.shape) == (CIPHERTEXT, (5000,))
    assert not caplog.text


@pytest.mark.parametrize(
    ("board", "version"),
    [
        ("cwlitearm", "1.1"),
        ("husky", "2.1"),
        *(
            pytest.param(*case, marks=pytest.mark.full)
            for case in (("cwlitearm", "2.1"), ("cwnano", "1.1"), ("cwnano", "2.1"))
        ),
    ],
)
def test_the_packages_analyser_recovers_the_key(board, version, tmp_path):
    scope, target = connect(board, version)
    if board != "cwnano":  # the analyser is slow, so it gets only the first round
        scope.adc.offset, scope.adc.samples = 4400, 500
    random = np.random.default_rng(7)
    key, project = bytearray(random.bytes(16)), cw.create_project(str(tmp_path / "aes"))
    for _ in range(50):
        trace = cw.capture_trace(scope, target, bytearray(random.bytes(16)), key)
        project.traces.append(trace._replace(key=bytearray(16)))
    results = cwa.cpa(project, cwa.leakage_models.sbox_output).run(update_interval=50)
    assert bytes(results.key_guess()) == key


def test_the_other_protocol_version_gets_no_answer(caplog):
    scope, _ = connect("cwlitearm", "2.1")
    with pytest.raises(Warning, match="failed to ack"):
        cw.target(scope).set_key(bytearray(KEY))
    assert "runs at 230,769 baud" in caplog.text


def test_a_notebook_runs_unchanged(tmp_path):
    name = "aes128/plain,board=cwlitearm,simpleserial=1.1"
    _, hex_file = targets.build(name, tmp_path).files
    originals = cw.scope, cw.program_target, cw.list_devices
    with leaklab.virtual_chipwhisperer(seed=3) as virtual:
        assert [device["name"] for device in cw.list_devices()] == ["ChipWhisperer-Lite"]
        scope = cw.scope()
        assert scope is virtual
        assert scope.connectStatus
        target = cw.target(scope, cw.targets.SimpleSerial)
        scope.default_setup()
        cw.program_target(scope, cw.programmers.STM32FProgrammer, str(hex_file))

        def reset():
            scope.io.nrst = "low"
            scope.io.nrst = "high_z"
            target.flush()
            target.set_key(bytearray(KEY), always_send=True)

        reset()
        for _ in range(3):
            scope.arm()
            target.simpleserial_write("p", bytearray(PLAINTEXT))
            assert not scope.capture()
            assert target.simpleserial_read("r", 16) == CIPHERTEXT
        assert "samples" in repr(scope)
        assert "38400" in repr(target)

        scope.cglitch_setup()
        sweep = cw.GlitchController(
            ["success", "reset", "normal"], ["width", "offset", "ext_offset"]
        )
        sweep.set_global_step(1)
        for setting, low, high, step in (
            ("width", 0, 48, 4),
            ("offset", -48, 48, 24),
            ("ext_offset", 100, 500, 100),
        ):
            sweep.set_range(setting, low, high)
            sweep.set_step(setting, step)
        widths = {"success": [], "reset": [], "normal": []}
        for width, offset, delay in sweep.glitch_values():
            scope.glitch.width, scope.glitch.offset, scope.glitch.ext_offset = width, offset, delay
            scope.arm()
            target.simpleserial_write("p", bytearray(PLAINTEXT))
            failed = scope.capture()
            reply = target.simpleserial_read_witherrors("r", 16, glitch_timeout=10)
            if failed or scope.adc.state or not reply["valid"]:
                widths["reset"].append(width)
                reset()
            else:
                widths["normal" if reply["payload"] == CIPHERTEXT else "success"].append(width)
        assert all(len(found) >= 20 for found in widths.values())
        assert np.mean(widths["normal"]) < np.mean(widths["success"]) < np.mean(widths["reset"])
        scope.dis()
        target.dis()
    assert (cw.scope, cw.program_target, cw.list_devices) == originals


def test_the_plain_call_lasts_until_closed_and_checks_the_programmer(tmp_path):
    hex_file = tmp_path / "aes.hex"
    hex_file.write_text(image("aes128/plain,board=husky,simpleserial=2.1").intel_hex())
    original, connection = cw.scope, leaklab.virtual_chipwhisperer("husky")
    try:
        scope = cw.scope(name="Husky")
        cw.program_target(scope, cw.programmers.SAM4SProgrammer, str(hex_file))
        with pytest.raises(InputError, match="starts at 0x00400000, but flash starts at 0x08"):
            cw.program_target(scope, cw.programmers.STM32FProgrammer, str(hex_file))
        with pytest.raises(InputError, match="no virtual target takes XMEGAProgrammer"):
            cw.program_target(scope, cw.programmers.XMEGAProgrammer, str(hex_file))
        with pytest.raises(InputError, match="only scope is a virtual ChipWhisperer-Husky"):
            cw.scope(name="Lite")
    finally:
        connection.close()
    assert cw.scope is original


def test_a_missing_package_is_one_line(monkeypatch):
    monkeypatch.setitem(sys.modules, "chipwhisperer", None)
    with pytest.raises(LeaklabError, match=r"^[^\n]*pip install 'leaklab\[hardware\]'$"):
        leaklab.virtual_chipwhisperer()
    assert VirtualScope().connectStatus


def real_classes(model):
    from chipwhisperer.capture.api.cwcommon import ChipWhispererSAMErrors as Errors
    from chipwhisperer.capture.scopes import _OpenADCInterface as adc
    from chipwhisperer.capture.scopes import cwnano
    from chipwhisperer.capture.scopes.cwhardware import ChipWhispererExtra as extra
    from chipwhisperer.capture.scopes.cwhardware import ChipWhispererGlitch as glitch
    from chipwhisperer.capture.scopes.cwhardware import ChipWhispererHuskyClock as husky
    from chipwhisperer.capture.scopes.cwhardware.ChipWhispererHuskyMisc import HuskyErrors

    if model == "nano":
        parts = {"adc": cwnano.ADCSettings, "io": cwnano.GPIOSettings}
        return cw.scopes.CWNano, parts | {"glitch": cwnano.GlitchSettings, "errors": Errors}
    triggers = {"lite": extra.TriggerSettings, "pro": extra.ProTrigger, "husky": extra.HuskyTrigger}
    return cw.scopes.OpenADC, {
        "gain": adc.GainSettings,
        "adc": adc.TriggerSettings,
        "clock": husky.ChipWhispererHuskyClock if model == "husky" else adc.ClockSettings,
        "trigger": triggers[model],
        "io": extra.GPIOSettings,
        "glitch": glitch.GlitchSettings,
        "errors": HuskyErrors if model == "husky" else Errors,
    }


def check_members(ours, real):
    for name, member in ours.items():
        theirs = inspect.getattr_static(real, name)
        if inspect.isfunction(member):
            given, taken = (list(inspect.signature(f).parameters) for f in (member, theirs))
            assert set(given) <= set(taken), name
        elif isinstance(member, Setting | property):
            writable = isinstance(member, Setting) or member.fset is not None
            assert writable == (theirs.fset is not None), name


@pytest.mark.parametrize("model", ["nano", "lite", "pro", "husky"])
def test_all_that_is_offered_exists_on_the_real_classes(model):
    from chipwhisperer.hardware.naeusb.serial import USART

    scope, (real, parts) = VirtualScope(model), real_classes(model)
    own = {"seed", "mishaps", "suffered", "program", "connectStatus"}
    check_members({n: m for n, m in scope._members().items() if n not in own}, real)
    assert {name for name, part in vars(scope).items() if isinstance(part, Group)} == set(parts)
    for name, part in parts.items():
        check_members(getattr(scope, name)._members(), part)
    port = USART(mock.Mock())
    assert all(n in dir(port) for n in dir(scope._get_usart()) if n[0] != "_")


@pytest.mark.parametrize("model", ["lite", "husky"])
@pytest.mark.parametrize("db", [-6.5, 0, 14.9, 25, 55])
def test_the_gain_has_the_packages_steps(model, db):
    registers, link = collections.defaultdict(lambda: [0]), mock.Mock()

    def transfer(mode, name, value=None):
        registers[name] = value or registers[name]
        return registers[name]

    link.sendMessage = transfer
    link.settings.return_value = 0
    real, scope = real_classes(model)[1]["gain"](link, None), VirtualScope(model)
    real._is_husky = model == "husky"
    real.db = scope.gain.db = db
    assert (scope.gain.gain, scope.gain.db) == (real.gain, pytest.approx(real.db))


def test_the_manuals_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/chipwhisperer.md").read_text(), re.S)
    exec(code, names := {})
    trace = names["trace"]
    values = {"key": bytes(trace.key), "plaintext": bytes(trace.textin)}
    assert (
        trace.textout == leaklab.captures.run("aes128/plain", values=values).outputs["ciphertext"]
    )
