"""The window itself. It opens at once, and shows the page when the server behind it has started."""

import threading
from concurrent.futures import Future
from pathlib import Path

from app.desktop.backend import Backend, Serve
from app.desktop.toolkit import choose_toolkit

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
    starting: Future[Backend] = Future()

    def start_backend() -> None:
        try:
            backend = Backend(serve)
        except Exception as error:
            starting.set_exception(error)
            window.destroy()
        else:
            starting.set_result(backend)
            LocalFiles(window, backend, opening)
            window.load_url(backend.url)

    threading.Thread(target=start_backend, daemon=True).start()
    webview.start(gui=toolkit)
    if starting.done():
        starting.result().stop()
