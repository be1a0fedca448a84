import pytest

from headproof.empirical.text.sources import SAMPLE

PROTOCOL = '[protocol]\ntext = "corpus.txt"\nwindows = 12\nlength = 24\n'


@pytest.fixture(scope="session")
def save_checkpoint(tiny_model):
    """`save_checkpoint(folder, change=None, **config)`: a small GPT-2 that reads letters."""
    import tokenizers
    import torch
    import transformers

    letters = {"?": 0} | {chr(code): code - 31 for code in range(32, 127) if chr(code) != "?"}
    reader = tokenizers.Tokenizer(tokenizers.models.BPE(letters, [], unk_token="?"))

    def save(folder, change=None, **config):
        model = tiny_model("gpt2", lm_head=True, **config)
        if change:
            with torch.no_grad():
                change(model.transformer)
        model.save_pretrained(folder)
        transformers.PreTrainedTokenizerFast(tokenizer_object=reader).save_pretrained(folder)
        return folder

    return save


@pytest.fixture
def project(tmp_path, save_checkpoint):
    """A folder with a checkpoint and a text, as a team would keep them."""
    folder = tmp_path / "project"
    save_checkpoint(folder / "model")
    (folder / "corpus.txt").write_text(SAMPLE.read_text(encoding="utf-8")[:2000])
    return folder


@pytest.fixture
def write_claims(project):
    """`write_claims(id="lines of a claim", ...)`: the path of a claims file in the project."""

    def write(protocol=PROTOCOL, /, **claims):
        tables = (f'[[claim]]\nid = "{id}"\n{body}\n' for id, body in claims.items())
        path = project / "claims.toml"
        path.write_text(f'model = "model"\n{protocol}{"".join(tables)}', encoding="utf-8")
        return path

    return write


@pytest.fixture
def runs(monkeypatch):
    """A list that grows by one each time a model is measured for a claim."""
    from headproof.empirical import auditing

    made, measure = [], auditing.measure
    monkeypatch.setattr(auditing, "measure", lambda *a: made.append(a) or measure(*a))
    return made
