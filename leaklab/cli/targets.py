"""``targets``, ``new``, ``build``, ``run`` and ``cost``."""

import fnmatch
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

import typer

from leaklab.cli import output
from leaklab.cli.options import Json, Overwrite, Settings, TargetName, assignments, runs_target
from leaklab.errors import InputError


def targets(
    pattern: Annotated[
        str, typer.Argument(metavar="[PATTERN]", help="Such as mlkem768, '*/masked' or '*@rtl'.")
    ] = "",
    absent: Annotated[
        bool, typer.Option("--absent", help="Only the combinations that do not exist, one by one.")
    ] = False,
    as_json: Json = False,
) -> None:
    """List the built-in targets, and those that do not exist with the reason."""
    from leaklab._results import SCHEMA
    from leaklab.targets import absent_targets, list_targets

    def wanted(name: str) -> bool:
        return fnmatch.fnmatchcase(name, f"{pattern}*")

    found = [one for one in list_targets() if wanted(one.name)]
    missing = {name: why for name, why in absent_targets().items() if wanted(name)}
    if not found and not missing:
        raise InputError(f"no built-in target matches {pattern!r}")
    if as_json:
        names = ("name", "primitive", "variant", "platform", "same_as", "operations", "description")
        rows = [{name: getattr(one, name) for name in names} for one in found]
        rows = [{"name": name, "reason": why} for name, why in missing.items()] if absent else rows
        output.write(json.dumps([{"schema": SCHEMA} | row for row in rows], indent=2))
        return
    width = max(len(name) for name in (*map(str, found), *missing))
    if absent:
        output.write("\n".join(f"{name:<{width}}  {why}" for name, why in missing.items()))
        return
    for one in found:
        same = f" (same code as {one.same_as})" if one.same_as else ""
        output.write(f"{one.name:<{width}}  {one.description}{same}")
    if missing:
        output.write("\nThese do not exist:")
    for name, why in _abridged(missing, [one.name for one in found]).items():
        output.write(f"{name:<{width}}  {why}")


def _abridged(missing: Mapping[str, str], present: Sequence[str]) -> dict[str, str]:
    """With ``*`` for the variant where a whole platform is missing for one reason."""
    abridged = {}
    for name, why in missing.items():
        wide = re.sub("/.*@", "/*@", name)
        alike = fnmatch.filter([*missing, *present], wide)
        whole = len(alike) > 1 and all(missing.get(other) == why for other in alike)
        abridged[wide if whole else name] = why
    return abridged


def new(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder to start it in.")],
    rtl: Annotated[bool, typer.Option("--rtl", help="In Verilog, not C.")] = False,
    tag8: Annotated[bool, typer.Option("--tag8", help="In tag8 assembly, not C.")] = False,
    as_json: Json = False,
) -> None:
    """Start a target of your own, from a small example that leaks."""
    from leaklab import targets

    if rtl and tag8:
        raise InputError("choose --rtl or --tag8, not both")
    output.show(targets.scaffold(folder, "rtl" if rtl else "tag8" if tag8 else "firmware"), as_json)


def build(
    target: TargetName,
    folder: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="DIR", help="Write the ELF, HEX or Verilog here."),
    ] = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Compile or synthesise a target."""
    from leaklab import targets

    output.show(targets.build(target, folder, overwrite=overwrite), as_json)


@runs_target
def run(
    target: TargetName,
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="[OPERATION] NAME=HEX...", help="The inputs, in hex or as files."),
    ] = None,
    as_json: Json = False,
    *,
    settings: Settings,
) -> None:
    """Run a target once and print its outputs."""
    from leaklab import captures

    words = list(words or ())
    if words and "=" not in words[0]:
        if settings.get("operation") not in (None, words[0]):
            raise InputError("the operation is given twice")
        settings["operation"] = words.pop(0)
    settings["values"] = assignments(words, dict(settings.get("values") or {}))
    output.show(captures.run(target, **settings), as_json)


@runs_target
def cost(
    target: TargetName,
    baseline: Annotated[
        str | None,
        typer.Option(metavar="TARGET", help="What to compare with; the plain variant by default."),
    ] = None,
    runs: Annotated[
        int, typer.Option("-n", "--runs", metavar="N", help="Runs to average over.")
    ] = 256,
    link: Annotated[
        str | None,
        typer.Option(
            metavar="RATE[/DOWN][,LATENCY]",
            help="Add the time to send keys and messages, as 10kbps/100kbps,240ms.",
        ),
    ] = None,
    csv: Annotated[
        Path | None, typer.Option("--csv", metavar="FILE", help="Also write the figures as CSV.")
    ] = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
    *,
    settings: Settings,
) -> None:
    """Measure time, memory or area, randomness, modelled energy and message sizes."""
    from leaklab import analysis

    result = analysis.cost(target, baseline=baseline, runs=runs, link=link, **settings)
    if csv is not None:
        result.save_csv(csv, overwrite=overwrite)
    output.show(result, as_json)
