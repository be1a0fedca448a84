import pytest
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, trainers

from headproof.empirical.text.sources import SAMPLE


@pytest.fixture(scope="session")
def trained():
    """Small tokenizers of each design, by name. They differ in how far a cut can reach."""
    text = SAMPLE.read_text(encoding="utf-8")[:12000]
    lines = [*text.split("\n"), "aaaa" * 50, "    " * 50, "1111" * 50, "天地玄黄宇宙洪荒" * 9]
    common = {"vocab_size": 500, "special_tokens": ["<unk>", "<s>", "</s>"], "show_progress": False}
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    designs = {
        "bytes": (
            models.BPE(),
            pre_tokenizers.ByteLevel(add_prefix_space=False),
            trainers.BpeTrainer(initial_alphabet=alphabet, **common),
        ),
        "unsplit": (
            models.BPE(unk_token="<unk>"),
            pre_tokenizers.Metaspace(prepend_scheme="first", split=False),
            trainers.BpeTrainer(**common),
        ),
        "unigram": (
            models.Unigram(),
            pre_tokenizers.Metaspace(),
            trainers.UnigramTrainer(unk_token="<unk>", **common),
        ),
        "wordpiece": (
            models.WordPiece(unk_token="<unk>"),
            pre_tokenizers.BertPreTokenizer(),
            trainers.WordPieceTrainer(**common),
        ),
    }
    found = {}
    for name, (model, splitter, trainer) in designs.items():
        found[name] = tokenizer = Tokenizer(model)
        tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.NFC(), splitter
        tokenizer.train_from_iterator(lines, trainer)
    return found
