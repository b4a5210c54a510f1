"""``attack list``, and the attacks that it names."""

import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperGroup

from leaklab.cli import output
from leaklab.cli.options import Json, Settings, TargetName, runs_target
from leaklab.errors import InputError

if TYPE_CHECKING:
    from leaklab.attacks.playing.scenario import Scenario

PLAY = "play"


class AttackGroup(TyperGroup):
    """Takes ``attack NAME TARGET`` for ``attack play NAME TARGET``, so that none loads early."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        named = len(args) > 1 and args[0] not in self.commands and not args[0].startswith("-")
        return super().resolve_command(ctx, [PLAY, *args] if named else args)


def list_(
    target: Annotated[
        str | None, typer.Argument(metavar="[TARGET]", help="Only those that apply to it.")
    ] = None,
    as_json: Json = False,
) -> None:
    """List the ready attacks on public-key schemes. Run one as 'attack NAME TARGET'."""
    from leaklab._results import SCHEMA
    from leaklab.attacks import list_scenarios

    found = list_scenarios(target)
    if as_json:
        names = ("name", "channel", "summary", "primitives", "runs", "breaks", "countermeasure")
        rows = [{name: getattr(one, name) for name in (*names, "reduced")} for one in found]
        output.write(json.dumps([{"schema": SCHEMA} | row for row in rows], indent=2))
        return
    output.write("\n".join(map(_entry, found)) or f"There is no ready attack on {target}.")


def _entry(one: "Scenario") -> str:
    on = ", ".join(one.primitives) + " (reduced)" * one.reduced
    return f"{one.name} [{one.channel}] on {on}\n    {one.summary}"


@runs_target
def play(
    name: Annotated[str, typer.Argument(metavar="NAME", help="From 'attack list'.")],
    target: TargetName,
    runs: Annotated[
        int | None, typer.Option("-n", "--runs", metavar="N", help="The most runs it may use.")
    ] = None,
    as_json: Json = False,
    *,
    settings: Settings,
) -> None:
    """Run a ready attack against a target with fresh keys. The word 'play' may be left out."""
    _show(name, target, runs, as_json, settings)


def stood_in(
    fits: Callable[["Scenario"], bool],
    source: str,
    runs: int | None,
    as_json: bool,
    settings: Settings,
    *,
    other_options: bool,
) -> bool:
    """Plays the ready attack that a general command such as ``attack cpa`` means, if any."""
    from leaklab.attacks import list_scenarios
    from leaklab.cli.sources import runs_on_a_bench

    found = list(filter(fits, list_scenarios(source))) if runs_on_a_bench(source) else []
    if found and other_options:
        command = f"leaklab attack {found[0].name}"
        raise InputError(f"this means '{command}', which has no plot and chooses its own method")
    if found:
        _show(found[0].name, source, runs, as_json, settings)
    return bool(found)


def _show(name: str, target: str, runs: int | None, as_json: bool, settings: Settings) -> None:
    from leaklab import attacks

    with output.stages() as stage:
        result = attacks.play(name, target, runs, progress=stage("Attack"), **settings)
    output.show(result, as_json)
