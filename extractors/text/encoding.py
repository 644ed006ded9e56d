"""Text from a file that does not say how it is encoded."""

import chardet


def decode_text(data: bytes) -> str:
    """All of it is looked at, since the first letter outside ASCII may come late."""
    guess = chardet.detect(
        data, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=len(data) + 1, prefer_superset=True
    )
    return data.decode(guess["encoding"] or "utf-8", errors="replace")
