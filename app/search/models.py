"""The page's model menu."""

from pathlib import Path

from extractors.errors import InputError

BUILT_IN = {"Auto": "auto", "GMU": "gmu", "PEARL": "pearl"}


class ModelMenu:
    """Visitors pick a model by its label, so none of them can name a path."""

    def __init__(self, model: str = "auto") -> None:
        """The menu starts on `model`: a built-in name, or the path of the operator's checkpoint."""
        self.choices = dict(BUILT_IN)
        if model not in BUILT_IN.values():
            self.choices[Path(model).name] = model
        self.default = next(label for label, choice in self.choices.items() if choice == model)

    def __getitem__(self, label: str) -> str:
        if label not in self.choices:
            raise InputError(f"There is no model called {label!r}: choose one of {', '.join(self.choices)}.")
        return self.choices[label]
