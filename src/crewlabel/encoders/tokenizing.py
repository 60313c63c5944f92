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
