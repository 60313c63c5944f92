"""How the makers of a text model want it used, as the files of Sentence Transformers say. Needs PyTorch."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file

from crewlabel.encoders.checkpoints import WEIGHTS
from crewlabel.errors import InputError

Step = Callable[[Any], Any]  # from one tensor to the next

# Prefixes that only a model's card demands, by the model's name.
_PREFIXES = {r"(?<![a-z0-9])e5-(small|base|large)(?!.*instruct)": "query: ", r"nomic-embed-text": "classification: "}
# Each takes (texts, tokens, width), and the place of the first token that counts.
_POOLINGS: dict[str, Callable[[Any, int], Any]] = {
    "cls": lambda x, first: x[:, first],
    "max": lambda x, first: x[:, first:].amax(1),
    "mean": lambda x, first: x[:, first:].mean(1),
    "mean_sqrt_len_tokens": lambda x, first: x[:, first:].sum(1) / (x.shape[1] - first) ** 0.5,
    "weightedmean": lambda x, first: (places := torch.arange(first, x.shape[1]) + 1.0) @ x[:, first:] / places.sum(),
    "lasttoken": lambda x, _: x[:, -1],
}
# In this order, which is that of the vector's parts.
_OLDER_KEYS = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}


@dataclass(frozen=True)
class TextSettings:
    """What comes before and after a text model's transformer."""

    prompt: str  # put before every text
    lower_case: bool
    most_tokens: int | None
    poolings: list[str]  # whose results stand side by side
    pools_prompt: bool
    steps: list[Step]  # after the pooling

    def vectors(self, states: Any, prompt_tokens: int) -> Any:
        """Return (texts, width) from the transformer's last layer, whose first `prompt_tokens` are the prompt's."""
        first = 0 if self.pools_prompt else min(prompt_tokens, states.shape[1] - 1)
        vectors = torch.cat([_POOLINGS[mode](states, first) for mode in self.poolings], dim=1)
        for step in self.steps:
            vectors = step(vectors)
        return vectors


def read_settings(folder: Path, name: str) -> TextSettings:
    """Read the settings of the model with this name. Raise `InputError` if they ask for what cannot be done."""
    modules = [(each["type"], each["path"]) for each in _read(folder / "modules.json")]
    kinds = [kind.rpartition(".")[2] if kind.startswith("sentence_transformers.") else kind for kind, _ in modules]
    for place, (kind, (_, path)) in enumerate(zip(kinds, modules, strict=True)):
        is_known = kind == ("Transformer", "Pooling")[place] if place < 2 else kind in _STEPS
        if not is_known or not re.fullmatch(r"\d_\w+" if place else "", path):
            raise _refusal(name, f"the module {kind} in {path or 'its own folder'}")
    pooling = _read(folder / (modules[1][1] if modules[1:] else "1_Pooling") / "config.json")
    poolings = _poolings(pooling, _read(folder / "config.json"))
    if unknown := set(poolings) - set(_POOLINGS):
        raise _refusal(name, f"the pooling {min(unknown)}")
    steps = [_STEPS[kind](folder / path, name) for kind, (_, path) in zip(kinds[2:], modules[2:], strict=True)]
    general, reading = _read(folder / "config_sentence_transformers.json"), _read(folder / "sentence_bert_config.json")
    return TextSettings(
        prompt=_prompt(general, name),
        lower_case=reading.get("do_lower_case", False),
        most_tokens=reading.get("max_seq_length"),
        poolings=poolings,
        pools_prompt=pooling.get("include_prompt", True),
        steps=[*steps, lambda x: x[:, : general.get("truncate_dim")]],
    )


def _prompt(settings: dict[str, Any], name: str) -> str:
    prompts = {key.lower(): prompt for key, prompt in (settings.get("prompts") or {}).items() if prompt}
    # A prompt for queries alone is meant for search. With one for documents too, the model needs one on every text.
    for_documents = prompts.get("document") or prompts.get("passage")
    model = Path(name).name.lower()
    choices = [
        prompts.get("classification"),
        prompts.get((settings.get("default_prompt_name") or "").lower()),
        for_documents and prompts.get("query", for_documents),
        *(prefix for pattern, prefix in _PREFIXES.items() if re.search(pattern, model)),
    ]
    return next(filter(None, choices), "")


def _poolings(pooling: dict[str, Any], model: dict[str, Any]) -> list[str]:
    if not pooling:
        # Only a language model's last token has seen the whole text.
        is_causal = any(each.endswith("ForCausalLM") for each in model.get("architectures") or [])
        return ["lasttoken" if is_causal and model.get("is_causal", True) else "mean"]
    modes = pooling.get("pooling_mode") or [mode for key, mode in _OLDER_KEYS.items() if pooling.get(key)] or "mean"
    return [modes] if isinstance(modes, str) else list(modes)


def _dense(folder: Path, name: str) -> Step:
    settings, weights = _read(folder / "config.json"), _weights(folder, name)
    module, _, function = settings.get("activation_function", "torch.nn.modules.activation.Tanh").rpartition(".")
    if module != "torch.nn.modules.activation" and function != "Identity":
        raise _refusal(name, f"the activation {module}.{function}")
    activation = getattr(torch.nn, function)()

    def step(x: Any) -> Any:
        output = activation(torch.nn.functional.linear(x, weights["linear.weight"], weights.get("linear.bias")))
        if not settings.get("use_residual"):
            return output
        return output + (x @ weights["residual.weight"].T if "residual.weight" in weights else x)

    return step


def _layer_norm(folder: Path, name: str) -> Step:
    weights = _weights(folder, name)
    return lambda x: torch.nn.functional.layer_norm(x, x.shape[1:], weights["norm.weight"], weights["norm.bias"])


_STEPS: dict[str, Callable[[Path, str], Step]] = {
    "Dense": _dense,
    "LayerNorm": _layer_norm,
    "Normalize": lambda *_: torch.nn.functional.normalize,
    "Dropout": lambda *_: torch.nn.Identity(),  # which acts only in training
}


def _weights(folder: Path, name: str) -> dict[str, Any]:
    if not (folder / WEIGHTS).exists():
        raise _refusal(name, f"weights in {folder.name} that are not safetensors")
    return {key: tensor.float() for key, tensor in load_file(folder / WEIGHTS).items()}


def _read(file: Path) -> Any:
    return json.loads(file.read_bytes()) if file.exists() else {}


def _refusal(name: str, what: str) -> InputError:
    return InputError(
        f"{name} needs {what}, which crewlabel cannot run. Choose another model, or give its vectors as features."
    )
