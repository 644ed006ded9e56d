"""The interface between `Finder` and a checkpoint's pipeline."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
import torch

from grounding.answer import Answer, Explanation
from grounding.example import Example, collate
from grounding.findings import Findings
from grounding.models.network import Network, Scores
from grounding.query import Query
from grounding.source import Source

Workings = tuple[np.ndarray, Scores]
"""The edges of a window's cells, and a network's scores for it as a batch of one."""


class Grounder(ABC):
    """Makes a network's input from a source, runs it and reads the candidates. Shared between threads."""

    listens: bool = False
    """Whether it reads subtitles, and so is worth transcribing speech for."""

    @abstractmethod
    def search(self, source: Source, query: Query) -> Findings:
        """Depends on nothing but the arguments."""

    @abstractmethod
    def workings(self, source: Source, query: Query) -> Workings:
        """Of the window that holds the best candidate."""

    def preview(self, source: Source, query: Query) -> Findings | None:
        """From what has been indexed so far, if there is enough."""
        return None

    def prepare(self) -> None:  # noqa: B027
        """Loads what the first search would."""

    def read_ahead(self, source: Source) -> None:  # noqa: B027
        """Works out now what every search of these words would. Runs in the background."""


def run_network(network: Network, examples: Sequence[Example]) -> Scores:
    with torch.inference_mode():
        return network(collate(examples, next(network.parameters()).device))


def explanation(answer: Answer, workings: Workings) -> Explanation:
    edges, scores = workings
    cells = len(edges) - 1
    maps = {name: values[0, :cells, :cells].cpu().numpy() for name, values in scores.maps.items()}
    curves = {name: values[0, :cells].cpu().numpy() for name, values in scores.curves.items()}
    return Explanation(answer, edges, maps, curves)
