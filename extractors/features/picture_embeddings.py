"""The picture encoder's embeddings as raw features, for the papers' networks."""

from functools import cached_property
from typing import Any

import numpy as np

from extractors.encoders.default import picture_encoder
from extractors.encoders.picture import PictureEncoder
from extractors.errors import InputError
from extractors.features.extractor import VisualExtractor


class PictureEmbeddings(VisualExtractor):
    rate = 1.0

    @property
    def width(self) -> int:
        return self._model.width

    def identity(self) -> dict[str, Any]:
        """Without the precision, so that what is trained on a GPU's features runs on a CPU's."""
        return {"weights": self._model.identity, **self.settings()}

    def cache_key(self) -> dict[str, Any]:
        return super().cache_key() | self._model.settings

    @property
    def side(self) -> int:
        return self._model.side

    def embed(self, samples: np.ndarray) -> np.ndarray:
        return self._model.embed_images(samples[:, 0])

    @cached_property
    def _model(self) -> PictureEncoder:
        if self.path:
            raise InputError(f"{self.name} takes no path; to use your own copy of it, set SCRUBLESS_MODELS.")
        return picture_encoder(self.device, self.progress)
