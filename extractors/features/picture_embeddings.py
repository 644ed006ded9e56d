"""SigLIP 2's embeddings as raw features, for the papers' networks."""

from functools import cached_property
from typing import Any

import numpy as np

from extractors.encoders.siglip.encoder import WIDTH, Siglip
from extractors.errors import InputError
from extractors.features.extractor import VisualExtractor


class SiglipFeatures(VisualExtractor):
    rate = 1.0
    width = WIDTH

    def identity(self) -> dict[str, Any]:
        """Without the precision, so that what is trained on a GPU's features runs on a CPU's."""
        return {"weights": self._model.identity, **self.settings()}

    def cache_key(self) -> dict[str, Any]:
        return super().cache_key() | self._model.settings

    def embed(self, samples: np.ndarray) -> np.ndarray:
        return self._model.embed_images(samples[:, 0])

    @cached_property
    def _model(self) -> Siglip:
        if self.path:
            raise InputError("siglip takes no path; to use your own copy of it, set SCRUBLESS_MODELS.")
        return Siglip(self.device, self.progress)
