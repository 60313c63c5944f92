"""Have TRL load our exports and train a tiny model on them for a step: `check_trl.py PATH_OF_THE_COMMAND`.

It runs in an environment that has TRL, and uses crewlabel through the command alone.
"""

import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import trl
from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM, LlamaForSequenceClassification
from trl.scripts.utils import DatasetConfig

TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"
TOOL = {"type": "function", "function": {"name": "add", "parameters": {"type": "object"}}}
LABELS = ["a", "b", "tie", "b"]


def chat(*texts: str) -> list[dict[str, str]]:
    return [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(texts)]


def with_tool(number: int) -> list[dict[str, Any]]:
    call = {"id": "c1", "type": "function", "function": {"name": "add", "arguments": json.dumps({"x": number})}}
    used = [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": "c1", "content": "3"}]
    return [*chat(f"Add {number}"), *used * (number % 2), {"role": "assistant", "content": "Left"}]


PAIRS = {
    "texts": lambda n: {"prompt": f"Say {n}.", "a": "Left", "b": "Right"},
    "conversations": lambda n: {"a": chat(f"Say {n}.", "Left"), "b": chat(f"Say {n}.", "Right")},
    "two turns": lambda n: {
        "a": chat(f"Say {n}.", "Left", "Again", "Left"),
        "b": chat(f"Say {n}.", "Right", "Again", "Right"),
    },
    "tool calls": lambda n: {"a": with_tool(n), "b": chat(f"Add {n}", "Right")},
}


def exported(command: str, folder: Path, rows: list[dict[str, Any]], labels: list[str], *options: str) -> Any:
    """Make a project of these items and labels, and return its export as TRL's scripts load it."""
    folder.mkdir()
    items, decided, job, out = (folder / name for name in ("items.jsonl", "labels.csv", "job", "train.jsonl"))
    items.write_text("".join(json.dumps({"item": f"i{n}", **row}) + "\n" for n, row in enumerate(rows)))
    decided.write_text("item,label\n" + "".join(f"i{n},{label}\n" for n, label in enumerate(labels)))
    for arguments in (
        ["init", job, "--items", items, *options],
        ["import", job, decided, "--trusted"],
        ["export", job, "--format", "trl", "-o", out],
    ):
        subprocess.run([command, *arguments], check=True, stdout=subprocess.DEVNULL)
    return trl.get_dataset(trl.DatasetMixtureConfig([DatasetConfig("json", data_files=str(out))]))["train"]


def train(kind: str, data: Any, folder: Path) -> None:
    """Take one step with TRL's trainer of this kind."""
    tokenizer = AutoTokenizer.from_pretrained(TOKENIZER)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = LlamaConfig(vocab_size=len(tokenizer), num_labels=1, pad_token_id=tokenizer.pad_token_id, **sizes)
    (LlamaForSequenceClassification if kind == "Reward" else LlamaForCausalLM)(config).save_pretrained(folder / kind)
    settings = getattr(trl, f"{kind}Config")(str(folder), max_steps=1, use_cpu=True, bf16=False, report_to="none")
    trainer = getattr(trl, f"{kind}Trainer")(
        str(folder / kind), args=settings, train_dataset=data, processing_class=tokenizer
    )
    assert len(trainer.train_dataset) == len(data)
    assert math.isfinite(trainer.train().training_loss)


def main(command: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for name, pair in PAIRS.items():
            data = exported(command, folder := Path(scratch, name), list(map(pair, range(4))), LABELS)
            assert ["Left" in str(row["chosen"]) for row in data] == [True, False, False]
            assert ["Left" in str(row["rejected"]) for row in data] == [False, True, True]
            for kind in ("DPO", "Reward"):
                train(kind, data, folder)
            print(f"TRL {trl.__version__} trains on pairs of {name}.")
        rows, labels = [{"messages": with_tool(n), "tools": [TOOL]} for n in range(4)], ["good", "bad"] * 2
        data = exported(command, folder := Path(scratch, "alone"), rows, labels, "--classes", "good,bad")
        assert (list(data["label"]), json.loads(data[0]["tools"])) == (labels, [TOOL])
        train("SFT", data, folder)
        print(f"TRL {trl.__version__} trains on conversations with their labels.")


if __name__ == "__main__":
    main(sys.argv[1])
