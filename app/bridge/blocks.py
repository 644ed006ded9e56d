"""Builds a Gradio page out of views, whose modules call Python without waiting in Gradio's queue."""

import json
import math
from collections.abc import Callable, Mapping
from functools import partial, wraps
from typing import Any

import gradio as gr
from anyio import CapacityLimiter, to_thread
from starlette.responses import JSONResponse

from app.bridge import sessions
from app.bridge.news import Json, read_news
from app.bridge.view import Action, View

Sentence = Callable[[Exception], str]
"""What to tell the visitor about an error."""


def build_blocks(
    views: Mapping[str, View],
    first: str,
    *,
    endpoint: Callable[..., Json],
    sentence: Sentence,
    leave: Callable[[str], None],
    queue: int,
) -> gr.Blocks:
    """`views` are by the names that `turnTo` in bridge.js takes. `leave` hears of each session that ends."""

    def failure(error: Exception) -> Json:
        return {"error": sentence(error), "kind": type(error).__name__}

    def turn(event: gr.EventData) -> gr.Tabs:
        return gr.Tabs(selected=event.tab if event.tab in views else first)

    def unload(request: gr.Request) -> None:
        for session in sessions.departed(request.session_hash or ""):
            leave(session)

    topics = {name: topic for view in views.values() for name, topic in view.topics.items()}
    news = {"news": partial(read_news, topics, failure)}
    with gr.Blocks(title="Scrubless", analytics_enabled=False, fill_width=True) as blocks:
        gr.HTML("<h1>Scrubless</h1>", js_on_load=None, apply_default_css=False, elem_id="brand")
        with gr.Tabs(elem_id="tabs", selected=first) as tabs:
            for name, view in views.items():
                with gr.Tab(view.label, id=name):
                    component = _component(view, {**view.actions, **news}, failure)
                    component.turn(turn, outputs=tabs, api_visibility="private", show_progress="hidden")
        # The gate refuses at once what Gradio's queue would keep waiting.
        gr.api(_refusing(endpoint, sentence), api_name=endpoint.__name__, concurrency_limit=None)
        blocks.unload(unload)
    return blocks.queue(max_size=queue)


def _component(view: View, actions: Mapping[str, Action], failure: Callable[[Exception], Json]) -> gr.HTML:
    """The template is empty, because Gradio evaluates templates: data reaches the module as JSON only."""
    threads = CapacityLimiter(math.inf)  # The gate limits the work. A limit here would stall visitors' news.

    async def call(message: dict[str, Any], request: gr.Request) -> JSONResponse:
        try:
            session = sessions.identify((await request.json())["session_hash"], message["secret"])
            action = partial(actions[message["name"]], session, *message["arguments"])
            return JSONResponse({"result": await to_thread.run_sync(action, limiter=threads)})
        except Exception as error:
            return JSONResponse(failure(error))

    # Gradio learns a component's own events by finding their quoted names in this script.
    script = f"""import(new URL("scrubless/bridge/bridge.js", document.baseURI)).then(({{ mount }}) =>
        mount({json.dumps(view.module)}, server, element, props.value, tab => trigger("turn", {{ tab }})));"""
    return gr.HTML(
        dict(view.settings),
        html_template="",
        js_on_load=script,
        server_functions=[call],
        apply_default_css=False,
    )


def _refusing(endpoint: Callable[..., Json], sentence: Sentence) -> Callable[..., Json]:
    """A client is told the message of Gradio's own kind of error alone."""

    @wraps(endpoint)
    def answer(*arguments: Any, **options: Any) -> Json:
        try:
            return endpoint(*arguments, **options)
        except Exception as error:
            raise gr.Error(sentence(error), print_exception=False) from error

    return answer
