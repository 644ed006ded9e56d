"""What a visitor is told about an error."""

import logging

from app.server.uploads import without_folders
from extractors.errors import ScrublessError


def sentence(error: BaseException) -> str:
    """Errors that they cannot put right go to the server's log."""
    if isinstance(error, ScrublessError):
        return without_folders(str(error))
    logging.getLogger(__name__).error("A request failed", exc_info=error)
    return "Something went wrong on the server: try again, or look in its log for the cause."
