"""``timing`` and ``attack timing``."""

from typing import Annotated

import typer

from leaklab.cli import output, playing
from leaklab.cli.options import Json, Overwrite, Plot, Settings, runs_target

Source = Annotated[
    str,
    typer.Argument(
        metavar="SOURCE", help="A target, or measured times: text, .npy or a trace file."
    ),
]
Runs = Annotated[
    int | None, typer.Option("-n", "--runs", metavar="N", help="Runs, or a file's first N times.")
]


@runs_target
def timing(
    source: Source,
    runs: Runs = None,
    secret: Annotated[
        list[str] | None, typer.Option(metavar="FIELD", help="Treat this input as secret too.")
    ] = None,
    cache_line: Annotated[
        int | None, typer.Option(metavar="BYTES", help="The cache line to judge addresses by; 64.")
    ] = None,
    alpha: Annotated[
        float, typer.Option(metavar="P", help="The chance of a false alarm on measured times.")
    ] = 1e-5,
    plot: Plot = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
    *,
    settings: Settings,
) -> int:
    """Find secret-dependent timing, or test measured times.

    Every input of a target varies unless it is given. A file holds a class and a time per run.
    Exits 1 on a leak and 3 if inconclusive.
    """
    from leaklab import analysis

    output.check_plot(plot, overwrite)
    cache = None if cache_line is None else analysis.Cache(line_size=cache_line)
    with output.stages() as stage:
        result = analysis.timing(
            source,
            runs=runs,
            secret=secret,
            cache=cache,
            alpha=alpha,
            progress=stage("Timing"),
            **settings,
        )
    output.show_and_plot(result, as_json, plot, overwrite)
    return output.EXIT_STATUS[result.verdict]


@runs_target
def attack(
    source: Source,
    runs: Runs = None,
    plot: Plot = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
    *,
    settings: Settings,
) -> None:
    """Recover an AES key or a password from running times alone.

    AES runs 20,000 times unless -n says otherwise; a file holds a plaintext, a time and, to verify
    the key, a ciphertext per run. A password check is queried with chosen guesses. A
    public-key scheme gets its ready attack.
    """
    from leaklab import attacks

    request = (source, runs, as_json, settings)
    if playing.stood_in(lambda one: one.channel == "timing", *request, other_options=bool(plot)):
        return
    output.check_plot(plot, overwrite)
    output.show_and_plot(attacks.timing(source, runs=runs, **settings), as_json, plot, overwrite)
