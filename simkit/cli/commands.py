"""The commands and their options. Each imports what it needs, so that `--help` and `--version` answer at once."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from simkit.cli.failures import explained
from simkit.cli.starter import write_starter
from simkit.compilation import why_interpreted
from simkit.errors import ModelError
from simkit.version import __version__

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

File = Annotated[Path, Argument(metavar="FILE", help="A Python file with a function build() that returns a Model.")]
Settings = Annotated[
    list[str] | None, Option("--set", metavar="NAME=VALUE", help="An argument for build(). May be repeated.")
]
Label = Annotated[str | None, Option(metavar="LABEL", help="One of the file's SCENARIOS, instead of the base.")]
Seed = Annotated[int | None, Option(min=0, metavar="N", help="Chooses the random numbers. The default is 0.")]
Every = Annotated[str | None, Option(metavar="TIME", help="The length of an interval, such as 30min.")]
By = Annotated[list[str] | None, Option(metavar="ATTRIBUTE", help="Split the tables by this. May be repeated.")]
Within = Annotated[
    str | None, Option(metavar="TIME", help="A target, such as 20s: shows the share of stays within it.")
]
Out = Annotated[Path, Option(metavar="FOLDER", help="Where the reports and their index go.")]
Jobs = Annotated[int | None, Option(metavar="N", help="Processes to use. By default, all cores if that pays.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on the Dask cluster at this address.")]


def _print_version(wanted: bool) -> None:
    if wanted:
        why = why_interpreted()
        print(f"simkit {__version__}, kernel {f'interpreted ({why})' if why else 'compiled'}")
        raise typer.Exit


@app.callback()
def simkit(
    version: Annotated[bool, Option("--version", callback=_print_version, help="Show the version and exit.")] = False,
) -> None:
    """Simulate how things flow through queues, booths, parking lots and machines."""


@app.command()
def new(path: Annotated[Path, Argument(metavar="FILE", help="Where to write it, such as shop.py.")]) -> None:
    """Write a starter model."""
    with explained():
        name = shlex.quote(str(write_starter(path)))
        print(f"Wrote {name}. Edit it, then:\n  simkit check {name}\n  simkit report {name}")


@app.command()
def check(path: File, settings: Settings = None, scenario: Label = None, every: Every = None) -> None:
    """Validate a model, and show the load each station is offered."""
    from simkit.cli.loads import loads_of
    from simkit.cli.model_file import ModelFile
    from simkit.cli.reports import options_for
    from simkit.cli.settings import literals, split_settings
    from simkit.cli.terminal import paragraph

    file = ModelFile(path)
    with explained(file), file.active():
        file.load(split_settings(settings or []))
        (label,) = _chosen(scenario)(list(file.scenarios))
        model = file.scenarios[label].model
        options = options_for(file, literals(every=every))
        others = f", in any of its {len(file.scenarios)} scenarios. This is {label!r}" * (len(file.scenarios) > 1)
        _print(
            [
                paragraph(f"{model.name}: OK, no problems found{others}."),
                *loads_of(model, options["every"] if every else None),
            ]
        )


@app.command()
def run(
    path: File,
    settings: Settings = None,
    scenario: Label = None,
    seed: Seed = None,
    replication: Annotated[int, Option(min=0, metavar="N", help="Which replication of that seed.")] = 0,
    every: Every = None,
    by: By = None,
    within: Within = None,
) -> None:
    """Run a model once, and print the summary."""
    from simkit import simulation
    from simkit.cli.model_file import ModelFile
    from simkit.cli.reports import options_for
    from simkit.cli.settings import literals, split_settings
    from simkit.cli.summary import summary_of
    from simkit.cli.terminal import paragraph

    file = ModelFile(path)
    with explained(file), file.active():
        file.load(split_settings(settings or []), only=_chosen(scenario))
        (model,) = (each.model for each in file.scenarios.values())
        options = options_for(file, {"seed": seed, **literals(every=every, within=within)})
        seed = options.get("seed") or 0
        result = simulation.run(model, seed=seed, replication=replication)
        details = [*filter(None, [scenario]), *(settings or []), f"seed {seed}", f"replication {replication}"]
        tables = summary_of(result, options["every"] if every else None, _attributes(by) or None, options.get("within"))
        _print([paragraph(f"{model.name} ({', '.join(details)})"), *tables])


@app.command()
def report(
    paths: Annotated[list[Path], Argument(metavar="FILE", help="Model files. Each gets OUT/<its name>/report.html.")],
    out: Out = Path("reports"),
    replications: Annotated[
        int | None, Option(min=1, metavar="N", help="Runs of each scenario, by default 30.")
    ] = None,
    seed: Seed = None,
    every: Every = None,
    by: By = None,
    within: Within = None,
    settings: Settings = None,
    base_only: Annotated[bool, Option("--base-only", help="Leave out the file's SCENARIOS.")] = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Run each model and its scenarios many times, and write reports."""
    from simkit.cli.ahead import written_ahead
    from simkit.cli.model_file import ModelFile
    from simkit.cli.reports import listed, options_for, require_own_folders, twins_of_the_base, write_report
    from simkit.cli.settings import literals, split_settings
    from simkit.cli.terminal import paragraph
    from simkit.experiments import connect

    given = {"replications": replications, "seed": seed, "by": _attributes(by), **literals(every=every, within=within)}
    files = [ModelFile(path) for path in {path.resolve(): path for path in paths}.values()]
    options, out = {}, out.expanduser()
    with explained(), ExitStack() as connections:
        _require_one_place(jobs, scheduler)
        texts = split_settings(settings or [])
        for file in files:
            with explained(file), file.active():
                file.load(texts, only=_chosen(None) if base_only else list)
                options[file] = options_for(file, given)
        require_own_folders([file.path for file in files], out)
        client = connections.enter_context(connect(scheduler)) if scheduler else None
        ahead = connections.enter_context(written_ahead(options if jobs is None and not client else {}, texts, out))
        for file in files:
            arguments = ["--seed", str(options[file].get("seed") or 0), *(f"--set={each}" for each in settings or [])]
            with explained(file, arguments), file.active():
                for label in twins_of_the_base(file) if texts else ():
                    print(
                        paragraph(f"Note: with --set, the scenario {label!r} of {file.path} is the same as the base.")
                    )
                page = ahead(file) or write_report(file, out, jobs=jobs, client=client, **options[file])
                print(f"Wrote {listed(page, file, out)}", flush=True)
        print(f"Open {out / 'index.html'}")


@app.command()
def optimize(
    path: File,
    out: Out = Path("reports"),
    max_runs: Annotated[int | None, Option(metavar="N", help="The most replications in all, by default 1000.")] = None,
    seed: Seed = None,
    settings: Settings = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Search for the best parameters, as the file's OPTIMIZE says, and write a report."""
    from simkit import publish
    from simkit.cli.model_file import ModelFile
    from simkit.cli.reports import listed, require_own_folders
    from simkit.cli.searches import SUFFIX, search
    from simkit.cli.settings import split_settings
    from simkit.cli.terminal import paragraph, table
    from simkit.experiments import connect

    file, out = ModelFile(path), out.expanduser()
    with explained(file), file.active(), ExitStack() as connections:
        _require_one_place(jobs, scheduler)
        file.load(split_settings(settings or []), only=lambda labels: [])
        require_own_folders([path], out, SUFFIX)
        client = connections.enter_context(connect(scheduler)) if scheduler else None
        try:
            found = search(file, max_runs=max_runs, seed=seed, jobs=jobs, client=client)
        except KeyboardInterrupt as interrupt:
            if so_far := getattr(interrupt, "found", None):
                _print([paragraph(so_far.answer)])
            raise
        brief = found.brief()
        _print([paragraph(found.answer), table(brief.index.name, list(brief.index), brief.to_dict("list"))])
        page = publish.report(found, out / f"{path.stem}{SUFFIX}", description=file.description, index="../index.html")
        print(f"\nWrote {listed(page, file, out)}")


def _require_one_place(jobs: int | None, scheduler: str | None) -> None:
    if jobs is not None and scheduler:
        raise ModelError("Give --jobs for this machine's cores or --scheduler for a cluster, not both.")


def _chosen(label: str | None) -> Callable[[list[str]], list[str]]:
    """Picks the scenario with this label, or the base."""

    def pick(labels: list[str]) -> list[str]:
        if label is not None and label not in labels:
            raise ModelError(f"There is no scenario {label!r}. Choose from {', '.join(map(repr, labels))}.")
        return labels[:1] if label is None else [label]

    return pick


def _attributes(by: list[str] | None) -> list[str] | None:
    """`--by a,b` is `--by a --by b`, and `--by ""` splits nothing."""
    return [name.strip() for each in by for name in each.split(",") if name.strip()] if by else None


def _print(blocks: Iterable[str]) -> None:
    print("\n\n".join(blocks))
