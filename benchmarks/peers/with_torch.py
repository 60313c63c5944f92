"""The peers' embeddings and SetFit. It runs in an environment of its own, with PyTorch and without crewlabel.

It reads a task as JSON from its standard input, and saves the items' vectors in the file that is its argument.
"""

import json
import sys
import tempfile

import numpy as np
import torch
from datasets import Dataset
from PIL import Image
from sentence_transformers import SentenceTransformer
from setfit import SetFitModel, Trainer, TrainingArguments
from transformers import AutoImageProcessor, AutoModel

LONGEST = 128  # tokens


def of_photos(model: str, paths: list[str]) -> np.ndarray:
    prepare = AutoImageProcessor.from_pretrained(model)
    tower = AutoModel.from_pretrained(model, dtype=torch.bfloat16).vision_model
    rows = []
    for start in range(0, len(paths), 16):
        photos = [Image.open(path).convert("RGB") for path in paths[start : start + 16]]
        with torch.inference_mode():
            rows.append(tower(prepare(photos, return_tensors="pt").pixel_values.bfloat16()).pooler_output.float())
    return torch.nn.functional.normalize(torch.cat(rows)).numpy()


def of_texts(body: SentenceTransformer, texts: list[str]) -> np.ndarray:
    body.max_seq_length = LONGEST
    return body.bfloat16().encode(texts, normalize_embeddings=True, show_progress_bar=False)


def fine_tuned(model: str, texts: list[str], labels: list[int], steps: int, rate: float) -> SentenceTransformer:
    """The model after SetFit's contrastive training, in batches of 16 pairs."""
    setfit = SetFitModel.from_pretrained(model, device="cpu")
    setfit.model_body.max_seq_length = LONGEST
    with tempfile.TemporaryDirectory() as scratch, torch.autocast("cpu", torch.bfloat16, cache_enabled=False):
        options = TrainingArguments(
            scratch, max_steps=steps, body_learning_rate=rate, save_strategy="no", report_to="none"
        )
        trainer = Trainer(setfit, options, train_dataset=Dataset.from_dict({"text": texts, "label": labels}))
        trainer.train_embeddings(texts, labels, args=options)
    return setfit.model_body


def main() -> None:
    torch.set_num_threads(1)
    task = json.load(sys.stdin)
    if "photos" in task:
        vectors = of_photos(task["model"], task["photos"])
    elif "rows" in task:
        texts = [task["texts"][row] for row in task["rows"]]
        vectors = of_texts(fine_tuned(task["model"], texts, task["labels"], task["steps"], task["rate"]), task["texts"])
    else:
        vectors = of_texts(SentenceTransformer(task["model"], device="cpu"), task["texts"])
    np.save(sys.argv[1], vectors)


if __name__ == "__main__":
    main()
