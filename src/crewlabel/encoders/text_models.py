"""The pinned models that the built-in text encoders are made from."""

from dataclasses import dataclass

from crewlabel.encoders.checkpoints import WEIGHTS, Checkpoint


@dataclass(frozen=True)
class TextCheckpoint(Checkpoint):
    """A pinned model, with what its graph is built by."""

    width: int
    first_position: int  # the row of the position embeddings at which a text starts
    epsilon: float  # of the layer norms
    window: int  # the tokens that are read at once, as in the model's training
    prefix: str = ""  # which the model's makers put before every text
    is_mpnet: bool = False  # and not a BERT
    depth: int = 12
    heads: int = 12

    @property
    def newest_revision(self) -> str:
        """The revision of the encoder that a new project gets."""
        return f"{self.revision}+excerpts"


_E5_TOKENIZER = "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66"
CHECKPOINTS = {
    "minilm": TextCheckpoint(
        "sentence-transformers/all-MiniLM-L6-v2",
        "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
        {
            WEIGHTS: "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
            "tokenizer.json": "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037",
        },
        width=384,
        first_position=0,
        epsilon=1e-12,
        window=256,
        depth=6,
    ),
    "e5": TextCheckpoint(
        "intfloat/e5-small-v2",
        "ffb93f3bd4047442299a41ebb6fa998a38507c52",
        {WEIGHTS: "45bfa60070649aae2244fbc9d508537779b93b6f353c17b0f95ceccb1c5116c1", "tokenizer.json": _E5_TOKENIZER},
        width=384,
        first_position=0,
        epsilon=1e-12,
        window=512,
        prefix="query: ",
    ),
    "e5-base": TextCheckpoint(
        "intfloat/e5-base-v2",
        "f52bf8ec8c7124536f0efb74aca902b2995e5bcd",
        {WEIGHTS: "d0d559c47d5f71b1d280b13b62a2657f3e3bc70c0786f9ab91a36545e6a8f693", "tokenizer.json": _E5_TOKENIZER},
        width=768,
        first_position=0,
        epsilon=1e-12,
        window=512,
        prefix="query: ",
    ),
    "mpnet": TextCheckpoint(
        "sentence-transformers/all-mpnet-base-v2",
        "e8c3b32edf5434bc2275fc9bab85f82640a19130",
        {
            WEIGHTS: "78c0197b6159d92658e319bc1d72e4c73a9a03dd03815e70e555c5ef05615658",
            "tokenizer.json": "b8be2c30ba5dd723a6d5ee26d013da103d5408d92ddcb23747622f9e48f1d842",
        },
        width=768,
        first_position=2,
        epsilon=1e-5,
        window=384,
        is_mpnet=True,
    ),
    "multilingual": TextCheckpoint(
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        {
            WEIGHTS: "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
            "tokenizer.json": "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
        },
        width=384,
        first_position=0,
        epsilon=1e-12,
        window=128,
    ),
    "multilingual-large": TextCheckpoint(
        "sentence-transformers/paraphrase-multilingual-mpnet-base-v2",
        "4328cf26390c98c5e3c738b4460a05b95f4911f5",
        {
            WEIGHTS: "b5722100700c48b74c9c199c5f39ff9493c94d1497f719e791d4bc3861d7714a",
            "tokenizer.json": "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
        },
        width=768,
        first_position=2,
        epsilon=1e-5,
        window=128,
    ),
}
