"""What a search found, as the excerpts that an export takes."""

from collections.abc import Iterable

from extractors.errors import InputError
from extractors.export.excerpt import Excerpt
from grounding.answer import Answer, Moment

Found = Answer | Moment | Excerpt | Iterable[Answer | Moment]


def excerpts_of(found: Found, query: str = "") -> list[Excerpt]:
    """An answer gives its matches. A guess must be given itself: in a file, nothing would mark it."""
    if isinstance(found, Excerpt):
        return [found]
    if isinstance(found, Moment):
        return [Excerpt(found.start, found.end, query, found.confidence, found.quote)]
    if not isinstance(found, Answer):
        return [excerpt for each in found for excerpt in excerpts_of(each, query)]
    if not found.found:
        raise InputError(f"{found.query!r} was not found: to export the guesses, give the answer's moments.")
    return excerpts_of(found.matches, found.query)
