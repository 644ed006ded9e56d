"""Runs the staged folder as Spaces would: python -m benchmarks.robustness.space PYTHON [VIDEO QUERY]

PYTHON is a Python 3.12 to make a fresh environment with. It takes 12 GB of temporary space. Models come from
the front matter's list, and then the network is off. The second run has the real `spaces` package and a local
scheduler that grants every request, so with no GPU it shows each loan failing and the processor taking over.
"""

import argparse
import json
import os
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import yaml
from gradio_client import Client, handle_file
from huggingface_hub import hf_hub_download

from app.cli import main as scrubless
from assets import EXAMPLE_SUBTITLES, EXAMPLE_VIDEO
from extractors.files import scratch_folder

SPACE = "someone/scrubless"


def front_matter(folder: Path) -> dict[str, Any]:
    return yaml.safe_load((folder / "README.md").read_text(encoding="utf-8").split("---\n")[1])


@contextmanager
def running(folder: Path, python: Path | str, **variables: str) -> Iterator[str]:
    """Starts the Space, and gives its address."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    environment = (
        os.environ | {"PYTHONPATH": "", "SPACE_ID": SPACE, "GRADIO_SERVER_PORT": str(port)} | variables
    )
    command = [python, front_matter(folder)["app_file"]]
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True) as space:
        try:
            assert space.stdout
            assert any("Scrubless is at" in line for line in space.stdout), "The Space did not start."
            threading.Thread(target=sys.stderr.writelines, args=[space.stdout], daemon=True).start()
            yield f"http://127.0.0.1:{port}"
        finally:
            space.terminate()


def search(url: str, visitor: str, video: Path, query: str, subtitles: Path | None = None) -> dict[str, Any]:
    """The header is the one in which Spaces names a visitor."""
    client = Client(url, headers={"x-ip-token": visitor}, verbose=False, analytics_enabled=False)
    try:
        cues = subtitles and handle_file(subtitles)
        return client.predict(handle_file(video), query, cues, api_name="/search")
    finally:
        client.close()


class Scheduler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        grant = {"idle": False, "nvidiaIndex": 0, "nvidiaUUID": "0", "allowToken": "granted"}
        self.wfile.write(json.dumps(grant).encode())


def build(folder: Path, python: str, home: Path) -> Path:
    """Does what the front matter and requirements.txt ask, and gives the new environment's Python."""
    settings, fresh = front_matter(folder), home / "environment/bin/python"
    subprocess.run([python, "-m", "venv", fresh.parents[1]], check=True)
    wanted = ["-r", str(folder / "requirements.txt"), f"gradio=={settings['sdk_version']}"]
    subprocess.run(
        [fresh, "-m", "pip", "install", "-q", "--no-cache-dir", "--no-compile", *wanted], check=True
    )
    for repo, files, revision in map(str.split, settings["preload_from_hub"]):
        for file in files.split(","):
            hf_hub_download(repo, file, revision=revision, cache_dir=home / ".cache/huggingface/hub")
    return fresh


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python")
    parser.add_argument("video", nargs="?", type=Path, help="one with speech, to search besides the example")
    parser.add_argument("query", nargs="?")
    args = parser.parse_args()
    example = json.loads(EXAMPLE_VIDEO.with_suffix(".jsonl").read_bytes().splitlines()[0])
    print("The example's label:", example["query"], example["relevant_windows"])
    searches: list[tuple[Path, str, Path | None]] = [(EXAMPLE_VIDEO, example["query"], EXAMPLE_SUBTITLES)]
    searches += [(args.video, args.query, None)] if args.video else []
    scheduler = ThreadingHTTPServer(("127.0.0.1", 0), Scheduler)
    threading.Thread(target=scheduler.serve_forever, daemon=True).start()
    zerogpu = {
        "SPACES_ZERO_GPU": "true",
        "SPACES_ZERO_DEVICE_API_URL": f"http://127.0.0.1:{scheduler.server_port}",
    }
    with scratch_folder() as home:
        assert scrubless(["publish", SPACE, "--folder", str(home / "space")]) == 0
        python = build(home / "space", args.python, home)
        subprocess.run([python, "-c", "import sys, torch; print(sys.version, torch.__version__)"], check=True)
        usual = {"HOME": str(home), "SYSTEM": "spaces", "HF_HUB_OFFLINE": "1", "SCRUBLESS_CACHE": ""}
        for hardware, variables in {"cpu": usual, "zerogpu": usual | zerogpu}.items():
            began = time.monotonic()
            with running(home / "space", python, **variables) as url:
                for video, query, subtitles in searches:
                    best = search(url, "visitor", video, query, subtitles)["moments"][0]
                    print(f"{hardware}, {time.monotonic() - began:.0f} s after starting: {query}: {best}")


if __name__ == "__main__":
    main()
