"""The figures in docs/spoken-results.md: python -m benchmarks.accuracy.said DATA WORK [ROW ...]"""

import argparse
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks.accuracy import said_sets as sets
from benchmarks.accuracy.said_sets import Trial
from extractors.encoders.sentences import Sentences
from grounding.checkpoint import Checkpoint
from grounding.evaluation.metrics import bootstrap
from grounding.finder import Finder
from grounding.spans import iou

WINDOW_CUES = (1, 3, 5, 9, 17, 33, 65)


def rows(data: Path, work: Path) -> dict[str, tuple[str, Callable[[], Iterable[Trial]]]]:
    """Each row's model and videos."""
    spoken = {name: partial(sets.spoken, data, name) for name in sets.SPOKEN}
    return {
        **{name: ("auto", trials) for name, trials in spoken.items()},
        "tutorialvqa+picture": ("auto", partial(sets.with_unrelated_picture, data, work)),
        "reels": ("pearl", partial(sets.pictured, data, "reels")),
        "home": ("pearl", partial(sets.pictured, data, "home")),
        **{
            f"{name}+talk": ("same", partial(sets.with_unrelated_talk, data, name))
            for name in ("shots", "watch")
        },
        "together": ("auto", partial(sets.together, data, work)),
        "quotes": ("auto", partial(sets.quoted, data)),
        "part-quotes": ("auto", partial(sets.quoted, data, words=4)),
        "never-said": ("auto", partial(sets.never_said, data)),
        **{f"{name}-zeroed": ("zeroed", trials) for name, trials in spoken.items()},
        **{f"{name}-cosine": ("cosine", trials) for name, trials in spoken.items()},
    }


def search(finder: Finder, trials: Iterable[Trial]) -> str:
    results, vids = [], []
    for trial in trials:
        with finder.open(trial.video, subtitles=trial.cues, duration=trial.labels[0].duration) as video:
            for label in trial.labels:
                answer = video.find(label.query, top=1)
                best = answer.moments[0]
                results.append(
                    (iou((best.start, best.end), label.windows).max(), answer.found, best.confidence)
                )
                vids.append(label.vid)
    overlap, found, confidence = np.array(results).T
    bins = np.array_split(np.argsort(confidence), 10)
    error = np.mean([abs(confidence[rows].mean() - (overlap[rows] >= 0.5).mean()) for rows in bins])
    cells = [with_interval(values, vids) for values in (overlap, overlap >= 0.5, found)]
    return " | ".join([str(len(vids)), *cells, f"{error:.2f}"])


def same_matches(finder: Finder, trials: Iterable[Trial]) -> str:
    """How often a video's matches are the same spans with its unrelated subtitles as without them."""
    same, vids = [], []
    for trial in trials:
        with finder.open(trial.video) as silent, finder.open(trial.video, subtitles=trial.cues) as talking:
            for label in trial.labels:
                without, answer = (
                    {(match.start, match.end) for match in video.find(label.query).matches}
                    for video in (silent, talking)
                )
                same.append(answer == without)
                vids.append(label.vid)
    return f"{len(vids)} | same matches: {with_interval(np.array(same), vids)} | | |"


def best_window(trials: Iterable[Trial]) -> str:
    """The run of cues with the best mean cosine, at whichever length scores best on this very set."""
    sentences, overlaps, vids = Sentences(), [], []
    for trial in trials:
        cues = trial.cues or []
        lines = sentences.embed_lines([cue.text for cue in cues])
        queries = sentences.embed_lines([label.query for label in trial.labels])
        for label, cosines in zip(trial.labels, queries @ lines.T, strict=True):
            sizes = np.minimum(WINDOW_CUES, len(cues))
            firsts = [np.convolve(cosines, np.ones(size), "valid").argmax() for size in sizes]
            spans = [(cues[a].start, cues[a + size - 1].end) for a, size in zip(firsts, sizes, strict=True)]
            overlaps.append(iou(spans, label.windows[0]))
            vids.append(label.vid)
    best = np.array(overlaps)[:, np.mean(overlaps, axis=0).argmax()]
    return f"{len(vids)} | {with_interval(best, vids)} | {with_interval(best >= 0.5, vids)} | |"


def with_interval(values: np.ndarray, vids: Sequence[str]) -> str:
    low, high = 100 * bootstrap(values.astype(float), vids)
    return f"{100 * values.mean():.1f} ({low:.1f}–{high:.1f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds spoken/, reels/, home/, shots/ and watch/")
    parser.add_argument("work", type=Path, help="where the built videos are kept")
    parser.add_argument("rows", nargs="*", help=f"all by default: {', '.join(rows(Path(), Path()))}")
    parser.add_argument(
        "--pearl", help="a checkpoint to measure in every row, in place of the shipped models"
    )
    parser.add_argument("--every", type=int, default=1, metavar="N", help="measure every Nth video only")
    args = parser.parse_args()

    @cache
    def finder(model: str) -> Finder:
        if model == "zeroed":
            return Finder(Checkpoint.load(args.pearl or "pearl", use_query=False))
        return Finder(speech=False, check=False) if model == "same" else Finder(model)

    table = rows(args.data, args.work)
    print("| set | queries | mIoU | R1@0.5 | found | calibration error |", "| --- " * 6 + "|", sep="\n")
    for name in args.rows or table:
        model, trials = table[name]
        model = args.pearl if args.pearl and model in ("auto", "pearl") else model
        chosen, measure = islice(trials(), 0, None, args.every), same_matches if model == "same" else search
        print(f"| {name} | {best_window(chosen) if model == 'cosine' else measure(finder(model), chosen)} |")


if __name__ == "__main__":
    main()
