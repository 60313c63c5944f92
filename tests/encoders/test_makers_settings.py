"""Text encoders against Sentence Transformers' own vectors."""

import json
import string

import numpy as np
import pytest

from crewlabel.encoders import load_encoder
from crewlabel.encoders.text_models import CHECKPOINTS
from crewlabel.errors import InputError

pytestmark = pytest.mark.slow
TEXTS = ["The train is late.", "Der Zug hat Verspätung.", "電車が遅れています。", "Bake the bread now.", " so ", ""]
POOLINGS = ["cls", "max", "mean", "mean_sqrt_len_tokens", "weightedmean", "lasttoken"]
WIDTH = 8


def theirs(model, texts=TEXTS, revision=None, **options):
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(str(model), revision=revision).encode(texts, normalize_embeddings=True, **options)


def ours(model, texts=TEXTS):
    return load_encoder(f"hf:{model}", threads=1).encode(texts)


def assert_same(one, other):
    np.testing.assert_allclose(one, other, atol=1e-5)


def edit(file, **changes):
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


@pytest.fixture
def saved(tmp_path):
    """Saves a tiny model with random weights, which reads letter by letter, and returns its folder."""
    import torch
    import transformers
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer import modules

    torch.manual_seed(0)
    letters = [*string.ascii_letters, ":", "."]
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{letter}" for letter in letters)]
    sizes = {"hidden_size": WIDTH, "intermediate_size": WIDTH, "num_hidden_layers": 1, "num_attention_heads": 2}
    bare = tmp_path / "bare"
    transformers.BertModel(transformers.BertConfig(vocab_size=len(words), **sizes)).save_pretrained(bare)
    vocabulary = {word: number for number, word in enumerate(words)}
    transformers.BertTokenizer(vocabulary, do_lower_case=False).save_pretrained(bare)

    def save(pooling="mean", include_prompt=True, after=lambda _: [], name="model", **options):
        chain = [modules.Transformer(str(bare)), modules.Pooling(WIDTH, pooling, include_prompt), *after(modules)]
        SentenceTransformer(modules=chain, **options).save(str(tmp_path / name), create_model_card=False)
        return tmp_path / name

    return save


@pytest.mark.parametrize("name", CHECKPOINTS)
def test_a_built_in_encoder_agrees_and_int8_stays_close(name):
    model = CHECKPOINTS[name]
    expected = theirs(model.repository, revision=model.revision, prompt="query: " if "e5" in name else "")
    assert (load_encoder(name, "float32").encode(TEXTS) * expected).sum(axis=1).min() > 0.99999
    assert (load_encoder(name, "int8").encode(TEXTS[:4]) * expected[:4]).sum(axis=1).min() > 0.98  # the sentences


def test_e5_from_the_hub_gets_the_prefix_that_its_card_demands_but_not_in_an_older_project():
    model = CHECKPOINTS["e5"]
    assert_same(ours(model.repository), theirs(model.repository, prompt="query: "))
    older = load_encoder(f"hf:{model.repository}", revision=f"text@{model.revision}")
    assert older.spec.revision == f"text@{model.revision}"
    assert_same(older.encode(TEXTS), theirs(model.repository))


@pytest.mark.parametrize("include_prompt", [True, False])
def test_every_pooling_agrees(saved, include_prompt):
    folder = saved(POOLINGS[::-1], include_prompt, prompts={"own": "ask: "}, default_prompt_name="own")
    assert_same(ours(folder), theirs(folder))


@pytest.mark.parametrize(
    "pooling",
    [{"pooling_mode": "cls"}, {"pooling_mode_mean_tokens": True, "pooling_mode_max_tokens": True}],
    ids=["newer key", "older keys"],
)
def test_both_ways_to_name_a_pooling_are_read(saved, pooling):
    folder = saved()
    (folder / "1_Pooling/config.json").write_text(json.dumps({"word_embedding_dimension": WIDTH} | pooling))
    assert_same(ours(folder), theirs(folder))


def test_a_model_without_settings_is_averaged(saved):
    folder = saved().parent / "bare"
    assert_same(ours(folder), theirs(folder))


def test_the_layers_after_the_pooling_are_run(saved):
    import torch

    def after(modules):
        wider = modules.Dense(WIDTH, 12, bias=False, activation_function=torch.nn.GELU(), use_residual=True)
        same = modules.Dense(12, 12, activation_function=None, use_residual=True)
        return [modules.Normalize(), wider, modules.Dropout(), same, modules.LayerNorm(12), modules.Dense(12, 6)]

    folder = saved(after=after, truncate_dim=5)
    assert ours(folder).shape == (len(TEXTS), 5)
    assert_same(ours(folder), theirs(folder))


@pytest.mark.parametrize(
    ("name", "prompts", "expected"),
    [
        ("model", {"query": "find: "}, ""),
        ("model", {"query": "query: ", "passage": "passage: "}, "query: "),
        ("model", {"query": "find: ", "document": "text: ", "Classification": "sort: "}, "sort: "),
        ("multilingual-e5-large", {}, "query: "),
        ("multilingual-e5-large-instruct", {}, ""),
    ],
)
def test_the_prompt_is_the_one_that_suits_classifying(saved, name, prompts, expected):
    folder = saved(name=name, prompts=prompts)
    assert_same(ours(folder), theirs(folder, prompt=expected))


def test_a_text_is_read_in_parts_of_the_makers_length_each_with_the_prompt(saved):
    folder = saved(prompts={"own": "Ask: "}, default_prompt_name="own", after=lambda modules: [modules.Normalize()])
    edit(folder / "sentence_bert_config.json", max_seq_length=16, do_lower_case=True)
    parts = ["First Words", "other stuff"]  # ten letters each, as many as fit
    mean = theirs(folder, parts).mean(axis=0)
    assert_same(ours(folder, [" ".join(parts)])[0], mean / np.linalg.norm(mean))


def test_a_folder_is_refused_once_its_pooling_has_changed(saved):
    folder = saved()
    spec = load_encoder(f"hf:{folder}").spec
    assert load_encoder(spec.name, revision=spec.revision).spec == spec
    edit(folder / "1_Pooling/config.json", pooling_mode="cls")
    with pytest.raises(InputError, match="has changed"):
        load_encoder(spec.name, revision=spec.revision)


def test_what_cannot_be_run_is_refused_by_name(saved):
    def assert_refused(what):
        with pytest.raises(InputError, match=f"needs {what}.*, which crewlabel cannot run"):
            ours(folder)

    folder = saved(after=lambda modules: [modules.Dense(WIDTH, 4)])
    edit(folder / "2_Dense/config.json", activation_function="own.Swish")
    assert_refused("the activation own.Swish")
    (folder / "2_Dense/model.safetensors").unlink()
    assert_refused("weights in 2_Dense")
    edit(folder / "1_Pooling/config.json", pooling_mode="median")
    assert_refused("the pooling median")
    modules = folder / "modules.json"
    modules.write_text(modules.read_text().replace('.Dense"', '.Router"'))
    assert_refused("the module Router")
