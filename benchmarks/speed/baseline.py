"""The recipe of LINE's lighthouse: ffmpeg at 0.5 fps into CLIP ViT-B/32's image tower in fp32."""

import subprocess
import time
from pathlib import Path

import numpy as np
import torch
from transformers import CLIPVisionConfig, CLIPVisionModelWithProjection

SIDE = 224
BATCH = 60


class Baseline:
    """Random weights take as long as trained ones. Its text tower and grounding network are left out."""

    def __init__(self, device: str) -> None:
        self.device = device
        self.tower = CLIPVisionModelWithProjection(CLIPVisionConfig()).eval().to(device)
        self.embed(np.zeros((30, SIDE, SIDE, 3), np.uint8))

    def seconds(self, video: Path) -> float:
        began = time.perf_counter()
        filters = f"fps=0.5,scale=-2:{SIDE},crop={SIDE}:{SIDE}"
        command = ["ffmpeg", "-nostdin", "-v", "error", "-i", str(video), "-vf", filters]
        raw = subprocess.check_output([*command, "-pix_fmt", "rgb24", "-f", "rawvideo", "-"])
        self.embed(np.frombuffer(raw, np.uint8).reshape(-1, SIDE, SIDE, 3))
        return time.perf_counter() - began

    @torch.inference_mode()
    def embed(self, frames: np.ndarray) -> None:
        for start in range(0, len(frames), BATCH):
            pixels = torch.tensor(frames[start : start + BATCH]).to(self.device).permute(0, 3, 1, 2) / 255
            self.tower(pixel_values=pixels).image_embeds.cpu()
