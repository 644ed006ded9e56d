"""SmolVLM2, the vision-language model behind the checker."""
