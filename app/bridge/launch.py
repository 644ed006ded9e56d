"""Starts Gradio's server, with all that the page does not need switched off."""

from collections.abc import Sequence

import gradio as gr
from starlette.middleware import Middleware
from starlette.routing import Route

from app.bridge.theme import LOOK

KEEP_ALIVE_SECONDS = 120
"""Longer than clients and proxies reuse a connection: a request on one that is just closing is lost."""


def launch(
    blocks: gr.Blocks,
    host: str,
    port: int | None,
    *,
    largest_upload_bytes: int,
    routes: Sequence[Route],
    guard: Middleware,
) -> str:
    """Gives the address. `routes` take precedence over Gradio's, and `guard` stands before them all."""
    _, url, _ = blocks.launch(
        server_name=host,
        server_port=port,
        max_file_size=largest_upload_bytes,  # `gradio_client` then refuses a larger file unsent.
        app_kwargs={"routes": list(routes), "middleware": [guard]},
        share=False,
        ssr_mode=False,
        mcp_server=False,
        run_history=False,
        enable_monitoring=False,
        prevent_thread_lock=True,
        quiet=True,
        **LOOK,
    )
    blocks.server.config.timeout_keep_alive = KEEP_ALIVE_SECONDS
    return url


def stop(blocks: gr.Blocks) -> None:
    blocks.close(verbose=False)
