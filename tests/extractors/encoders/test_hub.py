import huggingface_hub
import pytest
import torch

from extractors.encoders.hub import HubModel
from extractors.errors import InputError, ModelError
from extractors.runtime.device import choose_device

MODEL = HubModel("maker/tiny", "0" * 40, ("config.json", "parts/weights.bin"))


@pytest.fixture
def no_network(monkeypatch):
    def refuse(*args, **options):
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refuse)


def fill(folder, weights=b"weights"):
    (folder / "parts").mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text("{}")
    (folder / "parts" / "weights.bin").write_bytes(weights)
    return folder


def test_a_downloaded_model_needs_no_network(tmp_path, monkeypatch, no_network):
    snapshot = fill(tmp_path / "models--maker--tiny" / "snapshots" / MODEL.revision)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    assert MODEL.folder() == snapshot


def test_a_failed_download_says_what_to_do(no_network):
    with pytest.raises(ModelError, match=r"maker/tiny.*SCRUBLESS_MODELS"):
        MODEL.folder()


def test_a_download_reports_its_progress(tmp_path, monkeypatch):
    def download(repo, file, revision, tqdm_class):
        with tqdm_class(total=80_000_000, initial=20_000_000, desc=file, unit="B") as bar:
            bar.update(60_000_000)
        return tmp_path / file

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    reports = []
    assert MODEL.folder(lambda *report: reports.append(report)) == tmp_path
    assert reports[:2] == [("Downloading tiny", 0.25), ("Downloading tiny", 1.0)]


@pytest.mark.parametrize("name", ["tiny", "maker/tiny"])
def test_the_users_own_weights_are_used_and_keyed_by_content(tmp_path, monkeypatch, no_network, name):
    published = MODEL.identity()
    monkeypatch.setenv("SCRUBLESS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("SCRUBLESS_MODELS", str(tmp_path))
    folder = fill(tmp_path / name)
    assert MODEL.folder() == folder
    own = MODEL.identity()
    fill(folder, b"retrained")
    assert len({published, own, MODEL.identity()}) == 3
    (folder / "config.json").unlink()
    with pytest.raises(ModelError, match=r"lacks config\.json"):
        MODEL.folder()


@pytest.mark.parametrize(("gpus", "mps", "best"), [(2, False, "cuda"), (0, True, "mps"), (0, False, "cpu")])
def test_the_best_device_is_chosen_and_a_missing_one_refused(monkeypatch, gpus, mps, best):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: gpus > 0)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert choose_device() == choose_device(best) == best
    with pytest.raises(InputError, match=f"'cuda:2'; choose one of auto, {best}"):
        choose_device("cuda:2")
