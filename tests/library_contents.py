"""All that a library holds, in a form that compares."""

from grounding.library.store import Store


def contents(folder):
    """Rows that no file points at show in the counts."""
    store = Store(folder)
    held = {name: table.count_rows() for name, table in store.tables.items()}
    for entry in store.entries():
        pictures, (cues, lines) = (
            read(entry.video, 0, entry.duration) for read in (store.pictures, store.lines)
        )
        arrays = pictures.borders, pictures.times, pictures.cuts, pictures.embeddings, lines
        held[entry.path] = entry.content, entry.duration, cues, [array.tobytes() for array in arrays]
    return held
