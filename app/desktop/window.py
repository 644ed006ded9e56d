"""The window itself. It opens at once, and shows the page when the server behind it has started."""

from concurrent.futures import Future
from pathlib import Path

from app.desktop.backend import Backend, Serve
from app.desktop.toolkit import choose_toolkit
from extractors.runtime.jobs import Job

WAITING = """<meta name="color-scheme" content="light dark">
<body style="display: grid; place-content: center; height: 90vh; font: 1.1rem system-ui; color: GrayText">
Starting Scrubless…"""


def show(serve: Serve, opening: Path | None) -> None:
    """Returns when the window has been closed."""
    toolkit = choose_toolkit()
    import webview

    from app.desktop.local_files import LocalFiles

    window = webview.create_window(
        "Scrubless", html=WAITING, width=1280, height=860, min_size=(420, 480), text_select=True
    )
    assert window

    def join_window(started: Future[Backend]) -> None:
        if started.exception():
            window.destroy()
        else:
            LocalFiles(window, started.result(), opening)
            window.load_url(started.result().url)

    starting: Job[Backend] = Job(lambda job: Backend(serve))
    starting.future.add_done_callback(join_window)
    webview.start(gui=toolkit)
    if starting.ended:
        starting.result().stop()
