"""Encoding texts with a model of the hub in the way that its makers mean. Needs PyTorch."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from crewlabel.encoders.batches import Window, text_vectors
from crewlabel.encoders.hub_settings import TextSettings
from crewlabel.encoders.windows import LONGEST_WINDOW, excerpts, shortened

_BATCH_TOKENS = 1024


class TextModel:
    """A transformer with its tokenizer and settings. A text that fits gets the vector of Sentence Transformers."""

    def __init__(self, model: Any, tokenizer: Any, settings: TextSettings) -> None:
        self._model, self._tokenizer, self._settings = model, tokenizer, settings
        positions = getattr(model.config, "max_position_embeddings", 0)
        limits = [settings.most_tokens or tokenizer.model_max_length, positions, LONGEST_WINDOW]
        self._window = min(limit for limit in limits if limit > 0)
        bare = self._tokens("")
        self._room = self._window - len(bare)
        self._prompt_tokens = len(bare) - (bare[-1] in tokenizer.all_special_ids) if settings.prompt else 0

    def vectors(self, texts: Sequence[str]) -> list[NDArray[np.float32]]:
        """Return each text's vector, of any length."""
        # On one thread of ours, since torch has its own.
        return text_vectors([self._windows(text) for text in texts], self._encode, _BATCH_TOKENS, threads=1)

    def _windows(self, text: str) -> list[Window]:
        ids = self._tokenizer(shortened(text), add_special_tokens=False)["input_ids"]
        parts = excerpts(len(ids), self._room)
        # Parts become text again, since a prompt's last space may join the first word in one token.
        texts = [self._tokenizer.decode(ids[part]) for part in parts] if parts[1:] else [shortened(text)]
        return [self._tokens(each) for each in texts]

    def _tokens(self, text: str) -> Window:
        whole = self._settings.prompt + text
        found = self._tokenizer(
            whole.lower() if self._settings.lower_case else whole, truncation=True, max_length=self._window
        )
        return found["input_ids"] or [self._tokenizer.eos_token_id or 0]

    def _encode(self, ids: NDArray[np.int64]) -> Any:
        with torch.inference_mode():
            states = self._model(input_ids=torch.from_numpy(ids)).last_hidden_state
            return self._settings.vectors(states, self._prompt_tokens).numpy()
