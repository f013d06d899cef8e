"""`forestep train`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from forestep.cli.console import complain, progress_bars
from forestep.cli.options import ConfigFile, Device, Set, config_of
from forestep.progress import Progress

if TYPE_CHECKING:
    from forestep.training.jobs import Job

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    help="Train a model on your own data.\n\nRun the same command again to resume. Use the result with --model DIR.",
)


class GroundingMethod(StrEnum):
    ra_mil = "ra-mil"
    dvsa = "dvsa"


class ReferenceMethod(StrEnum):
    pointer = "pointer"
    text_pointer = "text-pointer"
    label_free = "label-free"


class Unlabelled(StrEnum):
    label_free = "label-free"
    default = "default"


Data = Annotated[
    list[Path],
    typer.Argument(help='Documents, batches, videos with subtitles, folders of them, or Finding "It" as released.'),
]
Output = Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder for the model.")]
Epochs = Annotated[int, typer.Option(min=1, metavar="N", help="Passes over the data, for each network in each round.")]
Exclude = Annotated[list[Path] | None, typer.Option(metavar="DATA", help="Leave out documents with these ones' ids.")]
Start = Annotated[
    str | None, typer.Option("--from", metavar="DIR", help="Adapt this model, or the shipped one: default.")
]
Videos = Annotated[Path | None, typer.Option(metavar="DIR", help="Videos named after the documents' ids.")]
Cache = Annotated[Path | None, typer.Option(metavar="DIR", help="Where to keep pictures' features. [default: in -o]")]
Rounds = Annotated[int, typer.Option(min=1, metavar="N", help="Alternations between grounding and references.")]
Labels = Annotated[
    float, typer.Option(min=0, max=1, metavar="SHARE", help="The share of labelled videos whose references to use.")
]
Margin = Annotated[float, typer.Option(min=0, metavar="X", help="The margin of the ranking loss.")]
Relaxation = Annotated[
    float,
    typer.Option(
        min=0, max=1, metavar="X", help="The penalty between steps that a reference joins. 1 is no relaxation."
    ),
]
Words = Annotated[str, typer.Option(metavar="SOURCE", help="Word embedding: encoder, learned, or a GloVe text file.")]
Frames = Annotated[int, typer.Option(min=1, max=50, metavar="N", help="Frames from each timed step.")]
Proposals = Annotated[int, typer.Option(min=1, max=300, metavar="N", help="Boxes from each frame.")]
DetectorName = Annotated[
    str | None, typer.Option("--detector", metavar="NAME", help="An OWL-ViT model: a name or a folder.")
]
Seed = Annotated[int, typer.Option(min=0, max=2**31, metavar="N", help="The seed of all chance in the run.")]
Estimates = Annotated[
    Unlabelled, typer.Option("--unlabelled", help="The resolver that gives references where there are no labels.")
]


@app.command()
def grounding(
    data: Data,
    output: Output,
    method: Annotated[GroundingMethod, typer.Option(help="dvsa ignores references.")] = GroundingMethod.ra_mil,
    videos: Videos = None,
    exclude: Exclude = None,
    epochs: Epochs = 10,
    rounds: Rounds = 1,
    labels: Labels = 1.0,
    unlabelled: Estimates = Unlabelled.label_free,
    margin: Margin = 50.0,
    relaxation: Relaxation = 0.5,
    words: Words = "encoder",
    frames: Frames = 5,
    proposals: Proposals = 20,
    detector: DetectorName = None,
    cache: Cache = None,
    seed: Seed = 0,
    device: Device = "auto",
    config: ConfigFile = None,
    settings: Set = None,
) -> None:
    """The grounder of Huang et al. 2018, from timed steps and no boxes."""
    _train_paper("grounding", method.value, "pointer" if rounds > 1 else None, locals())


@app.command()
def references(
    data: Data,
    output: Output,
    method: Annotated[
        ReferenceMethod, typer.Option(help="text-pointer ignores pictures; label-free ignores labels.")
    ] = ReferenceMethod.pointer,
    videos: Videos = None,
    exclude: Exclude = None,
    epochs: Epochs = 20,
    rounds: Rounds = 2,
    labels: Labels = 1.0,
    unlabelled: Estimates = Unlabelled.label_free,
    margin: Margin = 50.0,
    relaxation: Relaxation = 0.5,
    words: Words = "encoder",
    frames: Frames = 5,
    proposals: Proposals = 20,
    detector: DetectorName = None,
    cache: Cache = None,
    seed: Seed = 0,
    device: Device = "auto",
    config: ConfigFile = None,
    settings: Set = None,
) -> None:
    """The pointer network of Huang et al. 2018, with any share of labels."""
    network = "label-free" if method == ReferenceMethod.label_free else "pointer"
    _train_paper("references", "ra-mil" if method == ReferenceMethod.pointer else None, network, locals())


@app.command()
def parser(
    data: Data,
    output: Output,
    start: Start = None,
    exclude: Exclude = None,
    epochs: Epochs = 5,
    device: Device = "auto",
    config: ConfigFile = None,
    settings: Set = None,
) -> None:
    """Forestep's own parser, from documents with actions and entities."""
    _train_language("parser", start, locals())


@app.command()
def resolver(
    data: Data,
    output: Output,
    start: Start = None,
    text: Annotated[
        list[Path] | None,
        typer.Option(metavar="DATA", help="Unlabelled documents with ingredient lists, to learn what things become."),
    ] = None,
    exclude: Exclude = None,
    epochs: Epochs = 6,
    device: Device = "auto",
    config: ConfigFile = None,
    settings: Set = None,
) -> None:
    """Forestep's own resolver, from documents with references."""
    _train_language("resolver", start, locals())


def _job(options: dict[str, Any], progress: Progress) -> "Job":
    from forestep.training.jobs import Job

    return Job(
        options["data"],
        options["output"],
        options["epochs"],
        options["exclude"] or [],
        options["device"],
        progress,
        config_of(options["config"], options["settings"]),
    )


def _train_language(kind: str, start: str | None, options: dict[str, Any]) -> None:
    with progress_bars() as progress:
        from forestep.training.jobs import train_language

        path = train_language(kind, _job(options, progress), start, options.get("text") or [])
    complain("wrote", f"{path}; use it with --model {path.parent}")


def _train_paper(kind: str, grounder: Any, resolver: Any, options: dict[str, Any]) -> None:
    with progress_bars() as progress:
        from forestep.papers.finding_it.model import Settings
        from forestep.training.jobs import train_paper

        named = {name: options[name] for name in ("margin", "relaxation", "words", "frames", "proposals", "detector")}
        job = _job(options, progress)
        named["detector"] = options["detector"] or job.config.detector
        path = train_paper(
            kind,
            job,
            Settings(grounder, resolver, text_backbone=job.config.text, **named),
            default_references=options["unlabelled"] == Unlabelled.default,
            **{name: options[name] for name in ("rounds", "labels", "seed", "videos", "cache")},
        )
    complain("wrote", f"{path}; use it with --model {path.parent}")
