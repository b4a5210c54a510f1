"""``score``."""

import functools
from typing import Annotated

import typer

from leaklab.cli import output
from leaklab.cli.attacking import KnownKey, Prepared, option
from leaklab.cli.options import Json, Overwrite, Plot, Settings, Source


def score(
    prepared: Prepared,
    source: Source,
    traces: Annotated[int | None, option("N", "Traces per repeat.", "-n", "--traces")] = None,
    repeats: Annotated[int, option("R", "The number of repeats.")] = 10,
    steps: Annotated[int, option("K", "How many counts of traces to attack, up to N.")] = 10,
    reorder: Annotated[
        bool, typer.Option("--reorder", help="Draw every repeat from all traces of a small file.")
    ] = False,
    known_key: KnownKey = None,
    plot: Plot = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
    *,
    settings: Settings,
) -> None:
    """Each repeat has traces of its own: a target makes them, and a file is cut up."""
    from leaklab import evaluation
    from leaklab.attacks.power.pairs import whole
    from leaklab.cli.sources import runs_on_a_bench
    from leaklab.evaluation.scoring.repeats import even_steps

    shares = 1 if reorder else whole(repeats, "--repeats", 1)
    total = None if traces is None else whole(traces, "-n", 1) * shares
    output.check_plot(plot, overwrite)
    with output.stages() as stage:
        progress = stage("Scoring")
        wanted = total if runs_on_a_bench(source) else None
        opened, samples = prepared.open(source, wanted, settings, shares)
        count = traces or max(1, len(opened) // shares)
        result = evaluation.score(
            functools.partial(prepared.attack, samples=samples, jobs=settings.get("jobs")),
            opened,
            counts=even_steps(count, steps),
            repeats=repeats,
            reorder=reorder,
            key=known_key,
            progress=progress,
        )
    output.show_and_plot(result, as_json, plot, overwrite)
