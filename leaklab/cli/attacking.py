"""The power attacks. Each is described once, and serves both ``attack`` and ``score``."""

import functools
import inspect
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from leaklab.cli import output, playing
from leaklab.cli.options import (
    Count,
    Json,
    Overwrite,
    Plot,
    Settings,
    Source,
    assignments,
    runs_target,
)
from leaklab.errors import InputError

if TYPE_CHECKING:
    from leaklab.attacks import PowerResult
    from leaklab.captures import TraceSet

#: For a target without an attack point of its own.
DEFAULT_TRACES = 1_000
#: Products are noisier than samples, so they take this many times the traces.
_SECOND_ORDER_FACTOR = 5


class Prepared(NamedTuple):
    """An attack with its own options filled in."""

    attack: Callable[..., "PowerResult"]
    point: str | None
    second_order: bool
    #: How the names of the ready attacks that it stands for end, and whether it has options set.
    ending: str
    tuned: bool

    def open(
        self, source: str, traces: int | None, settings: Settings, runs: int = 1
    ) -> tuple["TraceSet", range | None]:
        """The traces. Unless told how many, a target runs what the point needs, ``runs`` times."""
        from leaklab.cli.sources import open_source, runs_on_a_bench
        from leaklab.targets.points import any_point, default_point
        from leaklab.targets.target import load

        point = any_point(self.point) if self.point else None
        if point is None and runs_on_a_bench(source):
            target = load(source)
            point = default_point(target.primitive, target.platform)
        count = (point.traces if point else DEFAULT_TRACES) * runs
        count *= _SECOND_ORDER_FACTOR if self.second_order else 1
        return open_source(source, traces, settings, inputs="random", default_count=count)


def option(metavar: str, help: str, *names: str) -> Any:
    """An option that takes a value."""
    return typer.Option(*names, metavar=metavar, help=help)


Point = Annotated[
    str | None, option("NAME", "The intermediate, such as aes128.sbox or aes128.last-round-hd.")
]
Order = Annotated[int, option("D", "2 multiplies pairs of samples, against masking.")]
Pair = Annotated[
    list[str] | None, option("A,B|A:B,C:D", "Two samples or windows to multiply; repeatable.")
]
Reach = Annotated[
    int | None, option("N", "Without --pair, try all pairs this close together; 16 by default.")
]
Integrate = Annotated[int, option("N", "Attack the sums of N samples, against shuffling.")]
Stride = Annotated[int, option("N", "The distance between the samples of a sum.")]
Known = Annotated[
    list[str] | None, option("NAME=HEX", "Any other field of a known answer, such as a nonce.")
]
KnownKey = Annotated[str | None, option("HEX", "The key, for a file that does not hold it.")]


def parse_pairs(words: list[str] | None) -> list[tuple[range, range]] | None:
    """The windows that ``--pair`` names."""
    pairs = []
    for word in words or ():
        match = re.fullmatch(r"(\d{1,12})(?::(\d{1,12}))?,(\d{1,12})(?::(\d{1,12}))?", word)
        if not match:
            raise InputError(f"--pair takes two samples A,B or windows A:B,C:D, not {word[:60]!r}")
        first, second = (
            range(int(match[at]), int(match[at + 1] or int(match[at]) + 1)) for at in (1, 3)
        )
        pairs.append((first, second))
    return pairs or None


def parse_budget(text: str) -> int:
    """A number of keys, written out or as a power of two."""
    if not (match := re.fullmatch(r"2\^(\d{1,2})|(\d{1,20})", text)):
        raise InputError(f"--budget takes a number of keys, or 2^N, not {text[:60]!r}")
    return 1 << int(match[1]) if match[1] else int(match[2])


def combined(command: Callable[..., Any], *groups: Callable[..., Any]) -> Callable[..., Any]:
    """``command`` with the options of each group, whose results are its leading arguments."""
    own = list(inspect.signature(command).parameters.values())[len(groups) :]
    shared = [inspect.signature(group).parameters for group in groups]

    def wrapper(**arguments: Any) -> Any:
        values = [{name: arguments.pop(name) for name in names} for names in shared]
        return command(*(g(**one) for g, one in zip(groups, values, strict=True)), **arguments)

    parameters = [*(p for names in shared for p in names.values()), *own]
    parameters = [p.replace(kind=inspect.Parameter.KEYWORD_ONLY) for p in parameters]
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {p.name: p.annotation for p in parameters}
    wrapper.__doc__ = "\n\n".join(filter(None, (inspect.getdoc(f) for f in (*groups, command))))
    return wrapper


def _search(
    point: Point = None,
    order: Order = 1,
    pair: Pair = None,
    reach: Reach = None,
    integrate: Integrate = 1,
    stride: Stride = 1,
) -> dict[str, Any]:
    products = {"order": order, "pairs": parse_pairs(pair), "reach": reach}
    return {"point": point, **products, "integrate": integrate, "stride": stride}


def _prepared(name: str, search: dict[str, Any], **own: Any) -> Prepared:
    from leaklab import attacks

    second = search["order"] == 2 or search["pairs"] or search["reach"] is not None
    attack = functools.partial(getattr(attacks, name), **search, **own)
    tuned = any(value not in (None, 1) for value in (search | own).values())
    return Prepared(attack, search["point"], bool(second), name, tuned)


def _cpa(
    search: dict[str, Any],
    predict: Annotated[
        str | None,
        option("MODEL", "weight, identity, distance, a bit such as bit0, or FILE.py:FUNCTION."),
    ] = None,
) -> Prepared:
    """Correlation power analysis."""
    return _prepared("cpa", search, predict=predict)


def _dpa(
    search: dict[str, Any],
    bit: Annotated[int, option("N", "The bit of the intermediate that splits the traces.")] = 0,
) -> Prepared:
    """Differential power analysis, by the difference of means."""
    return _prepared("dpa", search, bit=bit)


def _lra(search: dict[str, Any]) -> Prepared:
    """Linear regression on the bits of the intermediate."""
    return _prepared("lra", search)


def _template(
    profile: Annotated[Path, option("FILE", "What 'leaklab profile' wrote.")],
    point: Point = None,
    recentre: Annotated[
        bool, typer.Option("--recentre", help="Remove an offset from the profiling traces.")
    ] = False,
) -> Prepared:
    """Match traces against a profile."""
    from leaklab import attacks

    loaded = attacks.load_profile(profile)
    if point not in (None, loaded.point):
        raise InputError(f"{profile} is a profile of {loaded.point}, not of {point}")
    attack = functools.partial(attacks.template, profile=loaded, recentre=recentre)
    return Prepared(attack, loaded.point, loaded.order == 2, "template", True)


#: By name, a function from an attack's own options to the attack.
ATTACKS = {
    "cpa": combined(_cpa, _search),
    "dpa": combined(_dpa, _search),
    "lra": combined(_lra, _search),
    "template": _template,
}


def _attack(
    prepared: Prepared,
    source: Source,
    traces: Count = None,
    budget: Annotated[
        str, option("N|2^N", "If the best guess is wrong, try this many keys, likeliest first.")
    ] = "0",
    plaintext: Annotated[
        str | None, option("HEX", "With --ciphertext, a pair to try keys on.")
    ] = None,
    ciphertext: Annotated[str | None, option("HEX", "See --plaintext.")] = None,
    known: Known = None,
    plot: Plot = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
    *,
    settings: Settings,
) -> None:
    """Without -n, a target runs enough traces to break its plain variant; 5 times so at order 2."""
    pair = {"plaintext": plaintext, "ciphertext": ciphertext}
    given = {name: value for name, value in pair.items() if value is not None}
    answer = assignments(known or (), given) or None
    options = {"budget": parse_budget(budget), "known": answer, "jobs": settings.get("jobs")}
    tuned = prepared.tuned or bool(plot or answer or options["budget"])
    request = (source, traces, as_json, settings)
    if playing.stood_in(
        lambda one: one.name.endswith(prepared.ending), *request, other_options=tuned
    ):
        return
    output.check_plot(plot, overwrite)
    with output.stages() as stage:
        progress = stage("Attack")
        opened, samples = prepared.open(source, traces, settings)
        result = prepared.attack(opened, samples=samples, progress=progress, **options)
    output.show_and_plot(result, as_json, plot, overwrite)


def register(group: typer.Typer, command: Callable[..., Any] = _attack) -> None:
    """Adds ``command`` to ``group`` once for every attack."""
    for name, prepare in ATTACKS.items():
        group.command(name)(runs_target(combined(command, prepare)))
