"""The tokenizers of the text models."""

import json
from typing import Any

from tokenizers import Tokenizer


def tokenizer_from(settings: dict[str, Any], most_tokens: int | None) -> Any:
    """Return the tokenizer that a tokenizer.json describes, set not to pad, and to truncate at any `most_tokens`.

    It is set up through its JSON, which works before and after tokenizers 1.0. transformers needs a version from
    before.
    """
    truncation = {"direction": "Right", "max_length": most_tokens, "strategy": "LongestFirst", "stride": 0}
    tokenizer: Any = Tokenizer.from_str(
        json.dumps(settings | {"padding": None, "truncation": most_tokens and truncation})
    )
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer


def padding_settings(settings: dict[str, Any]) -> dict[str, Any]:
    """Return a tokenizer.json that cuts nothing off, and pads a batch to its longest text."""
    pad = next(own for own in settings["added_tokens"] if "pad" in own["content"].lower())
    padding = {"strategy": "BatchLongest", "direction": "Right", "pad_to_multiple_of": None, "pad_type_id": 0}
    return settings | {"truncation": None, "padding": padding | {"pad_id": pad["id"], "pad_token": pad["content"]}}
