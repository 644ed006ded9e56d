"""A second picture encoder, which knows colours only and shares no size with the default."""

import numpy as np

from extractors.vectors import unit

COLOURS = {"red": (255, 0, 0), "green": (0, 255, 0), "blue": (0, 0, 255)}


class TinyEncoder:
    side, width, across, device, identity = 80, 4, 8, "cpu", "tiny"

    def __init__(self, *, regions=True):
        self.regions = self if regions else None
        self.settings = {"weights": self.identity}
        self._table = np.eye(self.width, dtype=np.float32)

    def recognizes(self, identity):
        return identity == self.identity

    def load(self):
        pass

    def tokens(self, pictures):
        cell = self.side // self.across
        colours = pictures.reshape(len(pictures), self.across, cell, self.across, cell, 3).mean((2, 4))
        rows = colours.reshape(len(pictures), self.across**2, 3)
        return np.pad(rows, [(0, 0), (0, 0), (0, 1)], constant_values=1).astype(np.float32)

    def pool(self, tokens):
        return unit(tokens.sum(axis=1))

    def pool_regions(self, tokens, weights):
        return unit(weights @ tokens)

    def embed_images(self, pictures):
        return self.pool(self.tokens(pictures))

    def embed_texts(self, texts):
        sums = [self.token_embeddings(text or "?").sum(axis=0) for text in texts]
        return unit(np.array(sums, np.float32).reshape(-1, self.width))

    def embed_query(self, query):
        if isinstance(query, str):
            return self.embed_texts([query])[0]
        return self.embed_images(np.frombuffer(query, np.uint8).reshape(1, self.side, self.side, 3))[0]

    def token_ids(self, text):
        return [list(COLOURS).index(word) if word in COLOURS else 3 for word in text.split()]

    def token_embeddings(self, text):
        return self._table[self.token_ids(text)]
