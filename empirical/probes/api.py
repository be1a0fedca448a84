"""`probe`: from a file of annotated sentences to the document that the command prints."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import sklearn

from headproof.empirical.capture import self_check
from headproof.empirical.measure.corpus import Corpus
from headproof.empirical.measure.setup import Model
from headproof.empirical.models import (
    context_length,
    load_config,
    load_tokenizer,
    open_checkpoint,
    require_context,
)
from headproof.empirical.probes.alignment import align
from headproof.empirical.probes.arcs import score_arcs
from headproof.empirical.probes.classifiers import Task
from headproof.empirical.probes.dataset import Dataset
from headproof.empirical.probes.example import example_sentence
from headproof.empirical.probes.features import read_features
from headproof.empirical.probes.own_labels import read_labels
from headproof.empirical.probes.sentences import Drawn, Sentence, draw
from headproof.empirical.probes.treebank import read_conllu
from headproof.empirical.protocol import Protocol
from headproof.empirical.provenance import versions
from headproof.empirical.text.cutting import frame
from headproof.theory.support.documents import Document, Format
from headproof.theory.support.errors import InputError, unknown_name

FORMAT = Format("probe")

_LONGEST_BY_DEFAULT = 1024
_FEATURES = ("output", "row")
_FEWEST_SENTENCES = 3


def probe(
    model: Model,
    conllu: str | Path | None = None,
    *,
    labels: str | Path | None = None,
    targets: Sequence[str] | None = None,
    features: Sequence[str] | None = None,
    sentences: int = 500,
    tokenizer: Any = None,
    seed: int = 0,
    protocol: Protocol | None = None,
    **options: Any,
) -> Document:
    """Probe each head for the annotations in a `conllu` file or a `labels` file.

    `model` is a hub name, a folder or a loaded model. `targets` are all that the file has, unless
    given, and `features` are "output", "row" or both. Up to `sentences` are drawn at random.
    `options` are length, bos, batch_size, device, dtype, revision and trust_remote_code.
    """
    protocol = (protocol or Protocol()).but(**options)
    for name, number, least in (("sentences", sentences, _FEWEST_SENTENCES), ("seed", seed, 0)):
        if not (isinstance(number, int) and number >= least):
            raise InputError(f"{name} is {number!r}: give a whole number from {least}")
    kinds = _chosen("kind of feature", features or _FEATURES[:1], _FEATURES)
    path, annotated = _read(conllu, labels)
    offered = list(dict.fromkeys(target for one in annotated for target in one.examples))
    targets = _chosen("target", targets or offered, offered)
    dataset, framing = _aligned(draw(annotated, sentences, seed), model, tokenizer, protocol)

    checkpoint = open_checkpoint(model, protocol)
    structure = self_check(checkpoint.model)
    pairs = dataset.examples("pairs").words
    layers = read_features(structure, dataset, kinds, pairs, protocol.batch_size)
    tasks = (Task(target, dataset, structure, seed) for target in targets)
    probes = [
        found for task in tasks for found in task.run(kinds, layers, len(targets) * len(kinds))
    ]
    arcs = score_arcs(dataset, layers, structure.causal)
    source = {"source": path, "sentences": sentences, "seed": seed}
    return FORMAT.stamp(
        {
            "model": checkpoint.to_dict(),
            "protocol": source | framing,
            "versions": versions() | {"scikit-learn": sklearn.__version__},
            "causal": structure.causal,
            "data": dataset.to_dict(),
            "probes": probes,
            "arcs": arcs,
            "example": example_sentence(structure, dataset, probes, arcs),
        }
    )


def _read(conllu: str | Path | None, labels: str | Path | None) -> tuple[str, list[Sentence]]:
    if (conllu is None) == (labels is None):
        raise InputError("probes need one file of annotations: pass --conllu FILE or --labels FILE")
    path = str(labels if conllu is None else conllu)
    annotated = read_labels(path) if conllu is None else read_conllu(path)
    if len(annotated) < _FEWEST_SENTENCES:
        raise InputError(
            f"{path} holds too few sentences to split ({len(annotated)}): "
            f"pass at least {_FEWEST_SENTENCES}, and a few hundred for a verdict"
        )
    return path, annotated


def _chosen(kind: str, names: Sequence[str], valid: Sequence[str]) -> list[str]:
    """Each name once. One string may list several, with commas between them."""
    listed = (names if isinstance(names, str) else ",".join(names)).split(",")
    chosen = list(dict.fromkeys(name.strip() for name in listed))
    for name in chosen:
        if name not in valid:
            raise unknown_name(kind, name, valid)
    return chosen


def _aligned(
    drawn: Sequence[Drawn], model: Model, tokenizer: Any, protocol: Protocol
) -> tuple[Dataset, Document]:
    """The sentences as tokens, and a record of how. No weights are read."""
    config, given = load_config(model, protocol), protocol.model_fields_set
    longest = min(context_length(config) or _LONGEST_BY_DEFAULT, _LONGEST_BY_DEFAULT)
    length = protocol.length if "length" in given else longest
    require_context(config, length)
    tokenizer = load_tokenizer(model, protocol) if tokenizer is None else tokenizer
    # Without a BOS token the first word is the sink, and most heads would point at it.
    usual = "auto" if tokenizer.bos_token_id is None else "yes"
    around = frame(protocol.bos if "bos" in given else usual, tokenizer)
    if length <= len(around.prefix) + len(around.suffix):
        raise InputError(f"length {length} holds only special tokens: raise --length")
    aligned = [list(align(item.sentence, tokenizer, around, length)) for item in drawn]
    if not any(aligned):
        raise InputError("the tokenizer drops every word: use a model that reads this script")
    dataset = Dataset(drawn, aligned)
    corpus = Corpus.of_ids([piece.ids for piece in dataset.pieces])
    if vocabulary := getattr(config.get_text_config(), "vocab_size", None):
        corpus.require_vocabulary(vocabulary)
    record = {"length": length, "bos_added": bool(around.prefix)}
    return dataset, record | {"tokens_sha256": corpus.origin["tokens_sha256"]}
