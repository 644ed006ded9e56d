"""Pretrained models: from the user's own folder, or the Hugging Face Hub at a pinned revision."""

import io
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tqdm import tqdm

from extractors.errors import ModelError
from extractors.progress import Progress, silent

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

WORTH_A_BAR_BYTES = 5_000_000


@dataclass(frozen=True)
class HubModel:
    repo: str
    revision: str
    """A commit's full hash."""
    files: tuple[str, ...]
    """Exact names within the repository."""
    content: str | None = None
    """The digest of the published files, by which a copy in the user's folder is known."""

    @property
    def name(self) -> str:
        return self.repo.rpartition("/")[2]

    def folder(self, progress: Progress = silent) -> Path:
        """The folder that holds the files. Only the first call on a machine uses the network."""
        if own := self._own_folder():
            return own
        from huggingface_hub import try_to_load_from_cache

        for file in self.files:
            cached = try_to_load_from_cache(self.repo, file, revision=self.revision)
            path = Path(cached if isinstance(cached, str) else self._download(file, progress))
        return path.parents[file.count("/")]

    def identity(self) -> str:
        """Names the weights, wherever they lie. Files in a folder are hashed once, and none is downloaded."""
        if own := self._own_folder():
            from extractors.cache import digest, fingerprint

            return self.canonical(digest([fingerprint(own / file) for file in self.files]))
        return self._published

    def recognizes(self, identity: str) -> bool:
        """Whether a recorded identity names these weights."""
        return self.canonical(identity) == self.identity()

    @property
    def _published(self) -> str:
        return f"{self.repo}@{self.revision}"

    def canonical(self, identity: str) -> str:
        """Format 1 named a folder's copy of the published weights by its digest."""
        return self._published if identity == self.content else identity

    def _own_folder(self) -> Path | None:
        if not (root := os.environ.get("SCRUBLESS_MODELS")):
            return None
        if not Path(root).expanduser().is_dir():
            raise ModelError(f"SCRUBLESS_MODELS names {root}, which is not a folder; correct or unset it.")
        for name in (self.repo, self.name):
            if (folder := Path(root).expanduser() / name).is_dir():
                if missing := [file for file in self.files if not (folder / file).is_file()]:
                    raise ModelError(f"{folder} lacks {', '.join(missing)}; copy all of {self.repo} there.")
                return folder
        return None

    def _download(self, file: str, progress: Progress) -> str:
        from huggingface_hub import hf_hub_download

        task = f"Downloading {self.name}"

        class Reporter(tqdm):
            def __init__(self, *, total: int | None = None, initial: int = 0, **_: Any) -> None:
                super().__init__(total=total, initial=initial, file=io.StringIO())

            def display(self, *_: Any, **__: Any) -> None:
                if self.total and self.total > WORTH_A_BAR_BYTES:
                    progress(task, min(self.n / self.total, 1.0))

        try:
            return str(hf_hub_download(self.repo, file, revision=self.revision, tqdm_class=Reporter))
        except Exception as error:  # The Hub's client raises from three unrelated families.
            raise ModelError(
                f"Could not download {self.repo} from huggingface.co; check the connection and the free disk "
                f"space, or put the model in a folder {self.name} and set SCRUBLESS_MODELS to its parent."
            ) from error
