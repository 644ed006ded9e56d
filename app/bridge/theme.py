"""The page's colours and type. frame.css hands them on to the views."""

from pathlib import Path
from typing import Any

import gradio as gr

FOLDER = Path(__file__).parent

THEME = gr.themes.Base(
    primary_hue="orange",
    neutral_hue="zinc",
    radius_size="lg",
    font=[gr.themes.LocalFont("IBM Plex Sans", (400, 700)), "system-ui", "sans-serif"],
    font_mono=[gr.themes.LocalFont("IBM Plex Mono"), "ui-monospace", "monospace"],
).set(
    body_background_fill="#faf9fb",
    body_background_fill_dark="#131118",
    block_background_fill="white",
    block_background_fill_dark="#1d1a24",
    border_color_primary="#e3e0e8",
    border_color_primary_dark="#322e3d",
    body_text_color="#1c1825",
    body_text_color_dark="#f4f2f8",
    body_text_color_subdued="#675f77",
    body_text_color_subdued_dark="#a8a1b8",
    button_primary_background_fill="#c2410c",
    button_primary_background_fill_dark="#c2410c",
    button_primary_background_fill_hover="#a8380a",
    button_primary_background_fill_hover_dark="#d4480d",
)
LOOK: dict[str, Any] = {
    "theme": THEME,
    "css_paths": FOLDER / "frame.css",
    "favicon_path": FOLDER.parent / "widgets/logo.svg",
    "footer_links": ["settings"],  # Gradio's panel about the API fails the accessibility checks.
}
