"""A tab of the page: a JavaScript module, and the Python that it may call."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from app.bridge.news import Topic

Action = Callable[..., Any]
"""Takes the visitor's session and the arguments that the module gave; returns JSON."""


@dataclass(frozen=True)
class View:
    label: str
    module: str
    """A path under app/. Its default export is given an `element`, the `settings`, and
    `call(name, ...arguments)`, which runs one of the actions and throws its error as a sentence."""
    actions: Mapping[str, Action]
    topics: Mapping[str, Topic]
    settings: Mapping[str, Any] = field(default_factory=dict)
