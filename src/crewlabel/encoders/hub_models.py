"""Any model of the Hugging Face Hub, or of a folder, as an encoder through transformers."""

import hashlib
import json
import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from crewlabel.cores import usable_cores
from crewlabel.encoders.cache import file_digest
from crewlabel.encoders.hub import fetch_model
from crewlabel.encoders.interface import HUB_PREFIX, Encoder, EncoderSpec
from crewlabel.encoders.tiles import is_elongated, tiles
from crewlabel.encoders.windows import LONGEST_WINDOW, MOST_TOKENS
from crewlabel.errors import InputError, missing_extra

# Weights in other formats are pickles, which can run code.
_FILES = ("*.json", "*.safetensors", "*.txt", "*.model")
_MODULES = "[0-9]_*/"  # the folders of Sentence Transformers' modules, as in 1_Pooling
_AS_MEANT = "+settings"
_SECONDS = 30  # of sound at once


def load_hub_model(name: str, precision: str, revision: str, threads: int | None) -> Encoder:
    """Load the model that hf:NAME names."""
    return HubModel(name, precision, revision, threads)


class HubModel(Encoder):
    """A model that encodes texts, photos or sound. No code that comes with the model is run.

    Its revision is KIND@VERSION+settings: the kind of item, and the hub's commit or a digest of the folder. KIND@ asks
    for the newest. Plain KIND@VERSION, which older projects have, ignores most of the settings of the model's makers.
    """

    side = 512
    rate = 16_000

    def __init__(self, name: str, precision: str, revision: str, threads: int | None) -> None:
        self._kind, _, recorded = revision.partition("@")
        self._as_meant = not recorded or recorded.endswith(_AS_MEANT)
        if self._kind not in ("text", "photo", "sound"):
            raise InputError(f"A model of the hub can encode texts, photos and sounds, but not {self._kind}s.")
        if precision != "float32":
            raise InputError(f"A model of the hub runs in float32, not in {precision}. Leave the precision out.")
        try:
            import torch
            import transformers
        except ImportError:
            raise missing_extra(f"The encoder {name}", "hf") from None
        folder, version = _located(name.removeprefix(HUB_PREFIX), recorded.removesuffix(_AS_MEANT), self._as_meant)
        torch.set_num_threads(threads or usable_cores())
        self._torch = torch
        try:
            self._load(transformers, folder, name)
            (width,) = map(len, self._encode_all([self._probe()]))
        except InputError:
            raise
        except Exception as error:  # A model that does not fit fails in any way.
            cause = str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".") or type(error).__name__
            raise InputError(
                f"{name} cannot encode {self._kind}s ({cause}). Choose a model for {self._kind}s that has "
                "safetensors weights, and needs no code of its own."
            ) from error
        revision = f"{self._kind}@{version}{_AS_MEANT if self._as_meant else ''}"
        super().__init__(EncoderSpec(name, precision, revision, width), threads)

    def _load(self, transformers: Any, folder: Path, name: str) -> None:
        from crewlabel.encoders.hub_settings import read_settings
        from crewlabel.encoders.hub_texts import TextModel

        settings = read_settings(folder, name) if self._as_meant and self._kind == "text" else None
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        safely = {"trust_remote_code": False, "local_files_only": True}
        model = transformers.AutoModel.from_pretrained(folder, use_safetensors=True, dtype="float32", **safely)
        self._model = model.get_encoder() if model.config.is_encoder_decoder else model
        reader = {"text": "AutoTokenizer", "photo": "AutoImageProcessor", "sound": "AutoFeatureExtractor"}[self._kind]
        self._prepare = getattr(transformers, reader).from_pretrained(folder, **safely)
        self.rate = getattr(self._prepare, "sampling_rate", self.rate)
        pooling = folder / "1_Pooling" / "config.json"  # where Sentence Transformers' models say how they are read
        self._pooling = json.loads(pooling.read_bytes()) if pooling.exists() else {}
        self._texts = settings and TextModel(getattr(self._model, "text_model", self._model), self._prepare, settings)
        self._photo_options = {}
        if self._as_meant and model.config.model_type == "vit_mae":
            # It would hide most patches and shuffle the rest, as in its training.
            model.config.mask_ratio = 0.0
            self._photo_options = {"noise": self._torch.arange(model.embeddings.patch_embeddings.num_patches)[None]}

    def _probe(self) -> Any:
        return {"text": "a", "photo": Image.new("RGB", (64, 64)), "sound": np.zeros(self.rate, np.float32)}[self._kind]

    def _encode_all(self, inputs: Sequence[Any]) -> Iterable[Any]:
        return self._texts.vectors(inputs) if self._texts else map(self._encode_one, inputs)

    def _encode_one(self, given: Any) -> Any:
        by_kind: dict[str, Any] = {"text": self._of_text, "photo": self._of_photo, "sound": self._of_sound}
        with self._torch.inference_mode():
            return np.mean([part.numpy() for part in by_kind[self._kind](given)], axis=0)

    def _of_text(self, text: str) -> list[Any]:
        """Return the vectors of a text's parts as the older revisions have them."""
        window = min(self._prepare.model_max_length, LONGEST_WINDOW)
        found = self._prepare(text, truncation=True, max_length=window, return_overflowing_tokens=True)["input_ids"]
        windows = found[: MOST_TOKENS // window] if any(found) else [[self._prepare.eos_token_id or 0]]
        model = getattr(self._model, "text_model", self._model)
        states = [model(input_ids=self._torch.tensor([ids])).last_hidden_state[0] for ids in windows]
        # Each window counts by its length, since the last may be a few words.
        return [self._pooled(tokens) * len(tokens) for tokens in states]

    def _pooled(self, tokens: Any) -> Any:
        if self._pooling.get("pooling_mode_cls_token"):
            return tokens[0]
        return tokens[-1] if self._pooling.get("pooling_mode_lasttoken") else tokens.mean(0)

    def _of_photo(self, photo: Image.Image) -> list[Any]:
        model = getattr(self._model, "vision_model", self._model)
        parts = tiles(photo, self.side) if is_elongated(photo) else [photo]
        inputs = [self._prepare(part, return_tensors="pt") for part in parts]
        states = [model(**each, **self._photo_options).last_hidden_state[0] for each in inputs]
        # A transformer gives (patches, width), and a convolutional network (width, rows, columns).
        return [each.mean(0) if each.ndim == 2 else each.mean((1, 2)) for each in states]

    def _of_sound(self, samples: NDArray[np.float32]) -> list[Any]:
        padded = np.pad(samples, (0, max(0, self.rate // 4 - len(samples))))  # convolutions need some length
        found = []
        for part in np.array_split(padded, math.ceil(len(padded) / (_SECONDS * self.rate))):
            inputs = self._prepare(part, sampling_rate=self.rate, return_tensors="pt")
            frames = self._model(**inputs).last_hidden_state[0]
            heard = len(part) / getattr(self._prepare, "n_samples", len(part))  # Whisper pads with silence
            found.append(frames[: math.ceil(heard * len(frames))].mean(0))
        return found


def _located(place: str, recorded: str, with_modules: bool) -> tuple[Path, str]:
    """Return the folder with a model's files, and their version, which must be the `recorded` one if there is any."""
    if not re.fullmatch("[0-9a-f]*", recorded):
        raise InputError(f"{recorded!r} is no revision of a model. Choose the project's encoder again.")
    if not Path(place).is_absolute():
        folder = fetch_model(place, recorded or None, _FILES)
        return folder, folder.name
    folders = ["", _MODULES] if with_modules else [""]
    files = sorted(file for folder in folders for pattern in _FILES for file in Path(place).glob(folder + pattern))
    if not files:
        raise InputError(f"There is no model in {place}. Put it there, or choose another encoder.")
    digest = hashlib.sha256("".join(map(file_digest, files)).encode()).hexdigest()[:40]
    if recorded not in ("", digest):
        raise InputError(
            f"The model in {place} has changed, and its vectors would not match those so far. "
            "Put the old one back, or choose the encoder again, which encodes every item anew."
        )
    return Path(place), digest
