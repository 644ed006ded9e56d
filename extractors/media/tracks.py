"""The sound and subtitle tracks that a file offers, and a user's choice among them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from av.stream import Stream

from extractors.errors import InputError

TrackChoice = int | str
"""A track's number, or its language as the file gives it ("eng")."""


@dataclass(frozen=True)
class Track:
    number: int
    """From 1, among the file's tracks of the same kind."""
    stream: int
    language: str
    title: str
    usable: bool
    """False for an unknown codec, and for subtitles that are pictures (DVD, Blu-ray)."""

    def __str__(self) -> str:
        about = ", ".join(filter(None, [self.language, self.title]))
        return f"{self.number} ({about})" if about else str(self.number)


def list_tracks(streams: Iterable[Stream]) -> tuple[Track, ...]:
    return tuple(
        Track(number, stream.index, _tag(stream, "language"), _tag(stream, "title"), _is_usable(stream))
        for number, stream in enumerate(streams, 1)
    )


def choose_track(tracks: Sequence[Track], choice: TrackChoice, kind: str, name: str) -> Track:
    named = [track for track in tracks if str(choice).lower() in (str(track.number), track.language.lower())]
    if track := next((track for track in named if track.usable), None):
        return track
    usable = ", ".join(str(track) for track in tracks if track.usable)
    remedy = f"choose from {usable}" if usable else "do not choose one"
    if named:
        cause = "holds pictures, not text" if kind == "subtitle" else "cannot be decoded"
        raise InputError(f"The {kind} track {choice} of {name} {cause}: {remedy}.")
    raise InputError(f"{name} has no {kind} track {choice}: {remedy}.")


def _tag(stream: Stream, name: str) -> str:
    printable = "".join(filter(str.isprintable, stream.metadata.get(name, "")[:60]))
    return "" if printable == "und" else printable


def _is_usable(stream: Stream) -> bool:
    codec = stream.codec_context
    return codec is not None and (stream.type != "subtitle" or bool(codec.codec.text_sub))
