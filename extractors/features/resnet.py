"""ResNet's pooled ImageNet features, at 3 frames a second as TVR has them."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from torch import nn

from extractors.cache import fingerprint
from extractors.encoders.hub import HubModel
from extractors.features.extractor import VisualExtractor
from extractors.features.weights import load_weights, run_in_batches

FILE = "model.safetensors"
MODELS = {
    "resnet50": HubModel("timm/resnet50.a1_in1k", "767268603ca0cb0bfe326fa87277f19c419566ef", (FILE,)),
    # Torchvision's weights. Not pinned to a commit, but a checkpoint pins them by their content.
    "resnet152": HubModel("timm/resnet152.tv_in1k", "main", (FILE,)),
}
IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class ResNet(VisualExtractor):
    rate = 3.0
    width = 2048

    def identity(self) -> dict[str, Any]:
        return {"weights": fingerprint(self._file), **self.settings()}

    def embed(self, samples: np.ndarray) -> np.ndarray:
        return run_in_batches(self._network, samples[:, 0], 4 if self.device == "cpu" else 64, self.device)

    @cached_property
    def _file(self) -> Path:
        path = self.locate(MODELS[self.name])
        return path / FILE if path.is_dir() else path

    @cached_property
    def _network(self) -> nn.Module:
        from torchvision import models, transforms

        resnet = load_weights(models.get_model(self.name), self._file, f"torchvision's {self.name}")
        resnet.fc = nn.Identity()
        return nn.Sequential(transforms.Normalize(IMAGENET_MEAN, IMAGENET_STD), resnet).to(self.device)
