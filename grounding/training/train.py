"""Puts a run together: its recipe, data, network and folder."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import torch
import torch.distributed.nn  # Imported once processes have met, it would hold their group for ever.
from accelerate import Accelerator, DistributedDataParallelKwargs
from accelerate.state import AcceleratorState

from extractors.errors import InputError
from extractors.progress import Progress, silent
from grounding.checkpoint import Checkpoint, checkpoint_path
from grounding.models.network import Network
from grounding.networks import build_network, model_name, network_config
from grounding.training.data.request import DataRequest, TrainingData, data_function
from grounding.training.loop import Trainer
from grounding.training.recipe import Recipe
from grounding.training.run_folder import RunFolder


def train(
    recipe: Recipe,
    out: Path,
    *,
    start_from: str | Path | None = None,
    restart: bool = False,
    cpu: bool = False,
    progress: Progress = silent,
    log: Callable[[str], None] = lambda line: None,
) -> Path:
    """Trains, or resumes the same run in `out`, and returns the checkpoint's path."""
    base_path = checkpoint_path(start_from) if start_from else None
    base = Checkpoint.load(base_path) if base_path else None
    if not (model := model_name(base.network) if base else recipe.model):
        raise InputError(
            f"The recipe {recipe.name} names no model; give a checkpoint to fine-tune with --from."
        )
    settings = asdict(base.network.config) | recipe.network if base else recipe.network
    config = network_config(model, settings)
    folder = RunFolder(out)
    if base_path and base_path.resolve() == folder.model.resolve():
        raise InputError(
            f"Fine-tuning into {out} would replace its own starting point; choose another --out."
        )
    if not restart:
        folder.check(recipe, base_path)
        if folder.is_closed():
            log(f"{out} holds this run's model already; --restart trains it again.")
            return folder.model

    accelerator = _accelerator(recipe.training.precision, cpu)
    if not accelerator.is_main_process:
        progress, log = silent, lambda line: None
    data_settings = dict(recipe.data)
    load = data_function(data_settings.pop("kind", base and f"{base.pipeline['kind']}-labels"))
    grid, seed = getattr(config, "steps", None), recipe.training.seed
    with accelerator.main_process_first():  # The others then find its features in the cache.
        data = load(DataRequest(data_settings, grid, seed, base, str(accelerator.device), progress))

    torch.manual_seed(seed)
    network = build_network(model, settings | data.widths())
    if base:
        _copy_weights(base.network, network)
    log(_summary(network, data, accelerator))
    if accelerator.is_main_process:
        if restart:
            folder.clear()
        folder.claim(recipe, base_path)
    accelerator.wait_for_everyone()
    Trainer(network, data, recipe.training, accelerator).run(
        folder, pretrained=base is not None, progress=progress, log=log
    )
    _disband(accelerator)
    if data.finish and accelerator.is_main_process:
        kept = Checkpoint.load(folder.model)
        kept.arrays |= data.finish(kept.network)
        kept.save(folder.model)
    return folder.model


def _accelerator(precision: str, cpu: bool) -> Accelerator:
    # Accelerate would otherwise hold a process to the precision and device of its first run.
    AcceleratorState._reset_state(reset_partial_state=True)
    unused_in_ablations = DistributedDataParallelKwargs(find_unused_parameters=True)
    cpu = cpu or not torch.cuda.is_available()
    return Accelerator(cpu=cpu, mixed_precision=precision, kwargs_handlers=[unused_in_ablations])


def _disband(accelerator: Accelerator) -> None:
    """Stops the threads that talk to other processes: one still at work as Python exits aborts it."""
    accelerator.free_memory()  # The wrapped network holds the group too.
    accelerator.end_training()


def _copy_weights(source: Network, target: Network) -> None:
    try:
        target.load_state_dict(source.state_dict())
    except RuntimeError:
        raise InputError(
            "The checkpoint's weights do not fit these settings and features; keep its sizes."
        ) from None


def _summary(network: Network, data: TrainingData, accelerator: Accelerator) -> str:
    weights = sum(parameter.numel() for parameter in network.parameters())
    return (
        f"Training {type(network).__name__} ({weights:,} weights) on {accelerator.num_processes} x "
        f"{accelerator.device.type}, validating on {len(data.validation):,} queries."
    )
