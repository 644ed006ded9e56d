import shutil
import threading

import pytest
from huggingface_hub import constants

from app.cli import main
from app.space import staging
from benchmarks.robustness.space import front_matter
from extractors.encoders.siglip import encoder as siglip
from tests.app.space.hub import NAME, TOKEN, Hub


@pytest.fixture
def hub(monkeypatch):
    with Hub() as hub:
        threading.Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, hub.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", hub.url)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", True)
        monkeypatch.setenv("HF_TOKEN", TOKEN)
        yield hub
        hub.shutdown()


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """A copy that publishing reads, and that a test may change."""
    left_out = shutil.ignore_patterns(".*", "__pycache__", "runs", "build", "node_modules")
    monkeypatch.setattr(
        staging, "ROOT", shutil.copytree(staging.ROOT, tmp_path / "checkout", ignore=left_out)
    )
    return staging.ROOT


def test_all_of_the_product_is_staged_and_nothing_else(checkout):
    packages = [checkout / name for name in ("app", "assets", "extractors", "grounding")]
    product = {str(path.relative_to(checkout)) for top in packages for path in top.rglob("*.*")}
    for own in (".env", "notes.py", "assets/holiday.mp4", "grounding/checkpoints/mine.safetensors"):
        (checkout / own).write_text("private")
    top_level = {"README.md", "LICENSE", "requirements.txt", "app.py", "scrubless.py"}
    assert set(staging.staged_files(NAME)) == product - {"assets/screenshot.jpg"} | top_level


def test_the_front_matter_preloads_what_the_code_will_ask_for(tmp_path):
    assert main(["publish", NAME, "--folder", str(tmp_path / "space")]) == 0
    settings = front_matter(tmp_path / "space")
    assert (settings["sdk"], settings["python_version"]) == ("gradio", "3.12.12")
    assert len(settings["short_description"]) <= 60
    pinned = f"{siglip.MODEL.repo} config.json,tokenizer.model,model.safetensors {siglip.MODEL.revision}"
    assert pinned in settings["preload_from_hub"]
    assert any("SmolVLM2" in line for line in settings["preload_from_hub"])
    assert main(["publish", NAME, "--folder", str(tmp_path / "space")]) == 2


def test_a_new_space_is_made_as_asked_and_gets_every_file_in_one_commit(hub, capsys):
    assert main(["publish", NAME, "--private"]) == 0
    assert capsys.readouterr().out == f"{hub.url}/spaces/{NAME}\n"
    assert {"private", "gradio", "zero-a10g"} <= set(hub.settings.values())
    assert staging.staged_files(NAME).items() <= hub.files.items()
    assert hub.files["assets/example.mp4"] in hub.large.values()
    assert main(["publish", NAME, "--private", "--hardware", "cpu"]) == 0
    assert (hub.commits, hub.settings["hardware"]) == (1, "cpu-basic")


def test_an_update_touches_only_what_was_published_and_not_edited_since(hub, checkout, capsys):
    (checkout / "app/old.py").write_text("# Soon gone")
    assert main(["publish", NAME, "--public"]) == 0
    (checkout / "app/old.py").rename(checkout / "app/new.py")
    (checkout / "assets/example.mp4").write_bytes(b"\0 another")
    hub.files |= {"app/theirs.py": b"# Added on the Space"}
    assert main(["publish", NAME, "--public"]) == 0
    assert {"app/old.py", "app/new.py", "app/theirs.py"} - set(hub.files) == {"app/old.py"}
    assert hub.files["assets/example.mp4"] == b"\0 another"

    hub.files["README.md"] += b"Edited on the Space"
    assert main(["publish", NAME, "--public"]) == 2
    assert "has its own README.md" in capsys.readouterr().err
    assert hub.commits == 2


def test_another_apps_space_is_left_alone_unless_asked(hub, capsys):
    hub.files = dict(theirs := {"app.py": b"# Theirs", "published.json": b"[]", "data.csv": b"1,2"})
    assert main(["publish", NAME, "--public"]) == 2
    assert "has its own app.py, published.json" in capsys.readouterr().err
    assert main(["publish", NAME, "--private", "--replace"]) == 2
    assert "is public" in capsys.readouterr().err
    assert hub.files == theirs
    assert main(["publish", NAME, "--public", "--replace"]) == 0
    assert hub.files["app.py"] != theirs["app.py"]
    assert hub.files["data.csv"] == theirs["data.csv"]


@pytest.mark.parametrize(
    ("name", "advice"), [(NAME, "hf auth login"), ("a/b c", "no name"), ("a", "OWNER/NAME")]
)
def test_a_refusal_is_one_sentence(hub, monkeypatch, capsys, name, advice):
    monkeypatch.setenv("HF_TOKEN", "expired")
    assert main(["publish", name, "--public"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert advice in line
