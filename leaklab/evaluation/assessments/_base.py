"""What an assessment declares, and what it is handed."""

from __future__ import annotations

import base64
import io
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from leaklab._runtime import Progress
from leaklab.captures.experiment import Settings
from leaklab.captures.flags import flag
from leaklab.evaluation.findings import Finding, Picture
from leaklab.evaluation.subjects import Subject

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DPI = 120
#: An operation of more cycles than this gets fewer runs in proportion.
LONG = 250_000


class NotApplicable(Exception):
    """The assessment cannot be tried on this subject. The message is a sentence that says why."""


@dataclass(frozen=True)
class Watch:
    """A figure that must not get worse than in a baseline."""

    figure: str
    worse: Literal["higher", "lower"]
    #: Which of the plan's tolerances it has, and a further change that never counts.
    tolerance: Literal["security", "cost"] | None = None
    slack: float = 0


@dataclass(frozen=True)
class Column:
    """A column of the table. A cost is its finding's figure ``value``."""

    name: str
    title: str
    #: What it answers, for a reader who is not an evaluator.
    question: str
    kind: Literal["security", "cost"] = "security"
    watches: tuple[Watch, ...] = ()
    #: A group's plot takes, of each kind, the column of the highest ``priority`` that has figures.
    #: A security column plots its figure ``needed``, or ``withstood`` where nothing was found.
    axis: str | None = None
    priority: int = 0
    #: What the reader of that plot must know.
    caveat: str = ""


@dataclass(frozen=True)
class Job:
    """One assessment of one subject."""

    subject: Subject
    #: The assessment's budgets and options.
    budget: Mapping[str, int]
    options: Mapping[str, tuple[str, ...]]
    seed: int
    jobs: int | None
    progress: Progress | None

    def settings(self, *names: str, **others: Any) -> Settings:
        """The seed, the operation and the subject's settings ``names``, over ``others``."""
        own = {k: v for k, v in self.subject.settings.items() if k in ("operation", *names)}
        settings: Any = {"seed": self.seed, **others, **own, "jobs": self.jobs}
        return settings  # type: ignore[no-any-return]

    def runs(self, name: str, least: int = 64) -> int:
        """The budget ``name``, cut for a long operation, though not below ``least``."""
        whole = self.budget[name]
        if self.subject.length <= LONG:
            return whole
        return min(whole, max(whole * LONG // self.subject.length // 64 * 64, least))

    def command(self, words: str, settings: Mapping[str, Any], **options: Any) -> str:
        """The command ``leaklab WORDS SUBJECT`` with these options, quoted for a POSIX shell."""
        parts = ["leaklab", *words.split(), self.subject.name]
        for name, value in {**options, **settings}.items():
            if isinstance(value, Mapping):
                value = [f"{key}={item}" for key, item in value.items()]
            elif isinstance(value, range):
                value = f"{value.start}:{value.stop}"
            if value is True:
                parts.append(flag(name))
            elif value is not None and value is not False and name != "jobs":
                for item in value if isinstance(value, list | tuple) else [value]:
                    parts += [flag(name), str(item)]
        return shlex.join(parts)


@dataclass(frozen=True, kw_only=True)
class Assessment:
    """One step of an evaluation, which fills one column or several."""

    name: str
    #: Its place in the table.
    position: int
    columns: tuple[Column, ...]
    #: Gives a finding for each column, by name, or raises :class:`NotApplicable`.
    run: Callable[[Job], Mapping[str, Finding]]
    #: What it may spend at quick, standard and thorough effort. A plan can set each.
    budgets: Mapping[str, tuple[int, int, int]] = field(default_factory=dict)
    #: The lists of text that a plan can give it.
    options: tuple[str, ...] = ()
    #: The control on the ``plain`` target, which must give a finding: a sentence up to its name.
    must_find: str | None = None


def picture(plot: Callable[[], Figure], caption: str) -> Picture:
    """The figure that ``plot`` makes. A palette shrinks it to a quarter of the bytes."""
    import matplotlib
    from PIL import Image

    drawn, packed = io.BytesIO(), io.BytesIO()
    with matplotlib.rc_context({"text.parse_math": False}):
        plot().savefig(drawn, format="png", dpi=_DPI, pil_kwargs={"compress_level": 1})
    image = Image.open(drawn).convert("RGB")
    image.quantize(128, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(packed, "png")
    return Picture(caption, base64.b64encode(packed.getvalue()).decode())


def rounded(value: float) -> float:
    """``value`` without the last digits, which depend on the order of summing."""
    return float(f"{value:.5g}")


def sentence(text: str) -> str:
    """``text`` with a capital and a full stop."""
    return text[:1].upper() + text[1:].rstrip(".") + "."


def conditions(provenance: Mapping[str, Any], settings: Mapping[str, Any]) -> dict[str, str]:
    """What traces were made under, apart from the seed."""
    known = {name: provenance.get(name) for name in ("bench", "model", "noise", "scope")}
    given = {k: v for k, v in settings.items() if k not in ("seed", "jobs", *known)}
    return {name: _text(value) for name, value in (known | given).items() if value is not None}


def _text(value: Any) -> str:
    if isinstance(value, Mapping):
        value = [f"{key}={item}" for key, item in sorted(value.items())]
    if isinstance(value, list | tuple):
        return " ".join(map(str, value))
    return f"{value:g}" if isinstance(value, float) else str(value)
