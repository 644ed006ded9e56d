"""Which SmolVLM2 is used, and how."""

from extractors.encoders.hub import HubModel

MODEL = HubModel(
    "HuggingFaceTB/SmolVLM2-500M-Video-Instruct",
    "4cde9d208e19519c36917aa170fffc7e381aa0ad",
    ("config.json", "tokenizer.json", "model.safetensors"),
    "0261c7ffa4fcbe6640faab6aa9367099",
)
TITLE = "SmolVLM2"
SIDE = 384
RECIPE = 3
"""Goes up with any change to the side or the arithmetic, to retire prepared models and cached scores."""
