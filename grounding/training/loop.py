"""The training loop, for one process or several.

Each epoch's randomness comes from the seed and the epoch alone, so a resumed run ends where an unbroken
one would have.
"""

import copy
import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor, nn
from torch.optim.swa_utils import get_ema_multi_avg_fn
from torch.utils.tensorboard import SummaryWriter

from extractors.errors import InputError
from extractors.progress import Progress
from grounding.checkpoint import Checkpoint
from grounding.example import collate
from grounding.models.network import Batch, Network
from grounding.training.batches import shuffled_batches, top_ious
from grounding.training.data.request import TrainingData
from grounding.training.recipe import TrainingSettings
from grounding.training.run_folder import RunFolder


class Objective(nn.Module):
    """Puts the losses behind `forward`, the only method that mixed precision and DDP wrap."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, batch: Batch, epoch: int) -> dict[str, Tensor]:
        return self.network.losses(batch, epoch)


def learning_rate(settings: TrainingSettings, epochs_done: float) -> float:
    done = epochs_done / settings.epochs
    decay = {
        "constant": 1.0,
        "cosine": (1 + math.cos(math.pi * done)) / 2,
        "halving": 0.5 ** (epochs_done // settings.halve_every),
    }
    rise = min(done / settings.warmup, 1.0) if settings.warmup else 1.0
    return settings.learning_rate * rise * decay[settings.schedule]


class Trainer:
    def __init__(
        self, network: Network, data: TrainingData, settings: TrainingSettings, accelerator: Accelerator
    ) -> None:
        self.network = network.to(accelerator.device)
        self.data, self.settings, self.accelerator = data, settings, accelerator
        self.kept = copy.deepcopy(network).to(accelerator.device) if settings.averaging else network
        optimizer = torch.optim.AdamW(network.parameters(), weight_decay=settings.weight_decay, fused=True)
        self.objective, self.optimizer = accelerator.prepare(Objective(network), optimizer)
        self.epochs_done = self.steps_done = 0
        self.best = -1.0

    def run(
        self, folder: RunFolder, *, pretrained: bool, progress: Progress, log: Callable[[str], None]
    ) -> None:
        """A `pretrained` network competes as epoch 0, so fine-tuning keeps nothing that validates worse."""
        if state := folder.load_state():
            self.restore(state)
            log(f"Resuming after epoch {self.epochs_done} of {self.settings.epochs}.")
        elif pretrained:
            self.finish_epoch({}, folder, log)
        self.accelerator.wait_for_everyone()
        while self.epochs_done < self.settings.epochs:
            self.finish_epoch(self.train_epoch(progress), folder, log)
        self.accelerator.wait_for_everyone()

    def train_epoch(self, progress: Progress) -> dict[str, float]:
        settings, epoch = self.settings, self.epochs_done
        rank, processes = self.accelerator.process_index, self.accelerator.num_processes
        random = np.random.default_rng([settings.seed, epoch])
        torch.manual_seed(int(random.integers(2**31)) + rank)
        examples = self.data.train(epoch)
        count = math.ceil(len(examples) / settings.batch_size)
        means: dict[str, Any] = defaultdict(float)
        self.objective.train()
        for index, group in enumerate(
            shuffled_batches(examples, settings.batch_size, settings.length_pool, random)
        ):
            # Every process must take every step, even when the last batch is too small to go round.
            share = group[rank::processes] or group[:1]
            rate = learning_rate(settings, epoch + (index + 0.5) / count)
            for name, loss in self.step(collate(share, self.accelerator.device), rate).items():
                means[name] += loss.detach() / count
            progress(f"Epoch {epoch + 1}", (index + 1) / count)
        self.epochs_done += 1
        means = self.accelerator.reduce(dict(means), "mean")
        if not math.isfinite(sum(means.values())):
            raise InputError(f"The loss diverged in epoch {epoch + 1}; lower training.learning_rate.")
        return {name: float(mean) for name, mean in means.items()}

    def step(self, batch: Batch, rate: float) -> dict[str, Tensor]:
        for group in self.optimizer.param_groups:
            group["lr"] = rate
        losses = self.objective(batch, self.epochs_done)
        self.optimizer.zero_grad()
        self.accelerator.backward(sum(losses.values()))
        if self.settings.max_gradient_norm:
            self.accelerator.clip_grad_norm_(self.network.parameters(), self.settings.max_gradient_norm)
        self.optimizer.step()
        self.steps_done += 1
        if self.settings.averaging:
            # A short memory at first, or the initial weights would linger in a short run.
            decay = min(self.settings.averaging, self.steps_done / (self.steps_done + 9))
            averaged, latest = (
                [tensor for tensor in network.state_dict().values() if tensor.is_floating_point()]
                for network in (self.kept, self.network)
            )
            get_ema_multi_avg_fn(decay)(averaged, latest, None)
        return losses

    def finish_epoch(self, losses: dict[str, float], folder: RunFolder, log: Callable[[str], None]) -> None:
        if not self.accelerator.is_main_process:
            return
        data, epoch = self.data, self.epochs_done
        ious = top_ious(self.kept, data.validation, data.decode, self.settings.batch_size)
        scores = {"mIoU": 100 * float(ious.mean()), "R1@0.5": 100 * float((ious >= 0.5).mean())}
        better = scores["mIoU"] > self.best + 1e-6  # Not by rounding alone.
        keep = better or self.settings.keep == "last"
        if keep:
            self.best = scores["mIoU"]
            record = {"settings": asdict(self.settings), "epoch": epoch, "validation": scores}
            Checkpoint(self.kept, data.pipeline, data.vocabulary, data.arrays, record).save(folder.model)
        with SummaryWriter(str(folder.curves)) as writer:
            for group, values in (("loss", losses), ("validation", scores)):
                for name, value in values.items():
                    writer.add_scalar(f"{group}/{name}", value, epoch)
        folder.save_state(self.state())
        parts = [f"{name} loss {value:.3f}" for name, value in losses.items()]
        parts += [f"validation {name} {value:.1f}" for name, value in scores.items()]
        log(f"Epoch {epoch}/{self.settings.epochs}: {', '.join(parts)}{' (kept)' if keep else ''}")

    def stateful(self) -> dict[str, Any]:
        parts = {"network": self.network, "kept": self.kept, "optimizer": self.optimizer}
        return parts | ({"scaler": self.accelerator.scaler} if self.accelerator.scaler else {})

    def state(self) -> dict[str, Any]:
        counters = {"epochs_done": self.epochs_done, "steps_done": self.steps_done, "best": self.best}
        return counters | {name: part.state_dict() for name, part in self.stateful().items()}

    def restore(self, state: dict[str, Any]) -> None:
        self.epochs_done, self.steps_done, self.best = (
            state["epochs_done"],
            state["steps_done"],
            state["best"],
        )
        try:
            for name, part in self.stateful().items():
                part.load_state_dict(state[name])
        except (KeyError, RuntimeError, ValueError):
            raise InputError(
                "The data has changed since this run began; begin again with --restart."
            ) from None
