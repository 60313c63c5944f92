"""SetFit's contrastive training. It runs in an environment of its own, with PyTorch and without crewlabel.

It reads the arguments of `tuned_vectors` as JSON from its standard input, and saves the result in the given file.
"""

import json
import sys
import tempfile

import numpy as np
import torch
from datasets import Dataset
from setfit import SetFitModel, Trainer, TrainingArguments

LONGEST = 128  # tokens


def tuned_vectors(model: str, texts: list[str], rows: list[int], labels: list[int], steps: int) -> np.ndarray:
    """All texts' vectors, after training on the labelled `rows` in batches of 16 pairs."""
    setfit, known = SetFitModel.from_pretrained(model, device="cpu"), [texts[row] for row in rows]
    setfit.model_body.max_seq_length = LONGEST
    with tempfile.TemporaryDirectory() as scratch, torch.autocast("cpu", torch.bfloat16, cache_enabled=False):
        options = TrainingArguments(scratch, max_steps=steps, save_strategy="no", report_to="none")
        trainer = Trainer(setfit, options, train_dataset=Dataset.from_dict({"text": known, "label": labels}))
        trainer.train_embeddings(known, labels, args=options)
    return setfit.model_body.bfloat16().encode(texts, normalize_embeddings=True, show_progress_bar=False)


if __name__ == "__main__":
    torch.set_num_threads(1)
    np.save(sys.argv[1], tuned_vectors(**json.load(sys.stdin)))
