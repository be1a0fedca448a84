"""From a model's name to the document of `headproof label`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from transformers import PreTrainedModel

from headproof.empirical import provenance
from headproof.empirical.capture import self_check
from headproof.empirical.claims.claim import Head, read_head, require_heads
from headproof.empirical.claims.findings import ClaimStatus
from headproof.empirical.labels.catalogue import (
    CANDIDATES,
    MOST_SCALE,
    VERDICTS,
    Label,
    TaskName,
    choose_labels,
)
from headproof.empirical.labels.clusters import judge_clusters
from headproof.empirical.labels.passes.examples import Examples
from headproof.empirical.labels.passes.geometry import Geometry
from headproof.empirical.labels.passes.runner import Runner, Watcher
from headproof.empirical.labels.repair import self_repair
from headproof.empirical.labels.study import Study, Trial
from headproof.empirical.labels.tasks.suite import Suite
from headproof.empirical.labels.tasks.vocabulary import Vocabulary
from headproof.empirical.labels.tasks.written import read_prompts
from headproof.empirical.measure.setup import Model, tokenizer_if_any
from headproof.empirical.models import (
    Checkpoint,
    load_config,
    open_checkpoint,
    require_context,
)
from headproof.empirical.protocol import Protocol
from headproof.empirical.statistics.intervals import LEVEL
from headproof.empirical.text.cutting import Tokenizer
from headproof.theory.support.documents import Document, Format, plain
from headproof.theory.support.errors import InputError

FORMAT = Format("label")

_EXAMPLES_PER_HEAD = 3
_DIGITS = 5


def label_heads(
    model: Model,
    labels: Iterable[str] = (),
    *,
    protocol: Protocol | None = None,
    tokenizer: Tokenizer | None = None,
    prompts: str | Path | None = None,
    heads: Iterable[str] = (),
    candidates: int = CANDIDATES,
    scale: int = 1,
    clusters: bool | None = None,
    level: float = LEVEL,
    seed: int = 0,
) -> Document:
    """Test `labels`, or all of them, on every head of a model.

    `prompts` is a file of prompts with answers, for the labels that are about answers. Each
    label's `candidates` leading heads are ablated, and so are `heads`. `scale` multiplies the
    number of generated prompts. `clusters` are tested by default only along with all labels.
    """
    protocol, names, named = protocol or Protocol(), list(labels), list(map(_head, heads))
    if candidates < 0 or not 1 <= scale <= MOST_SCALE:
        raise InputError(f"use candidates from 0, and a scale from 1 to {MOST_SCALE}")
    chosen = choose_labels(names, on_own_prompts=prompts is not None)
    clusters = not names and prompts is None if clusters is None else clusters
    written = [] if prompts is None else read_prompts(Path(prompts))
    config = load_config(model, protocol)
    require_context(config, protocol.length if "length" in protocol.model_fields_set else None)
    tokenizer = tokenizer_if_any(model, protocol) if tokenizer is None else tokenizer
    vocabulary = Vocabulary.of(config, tokenizer, protocol.bos)
    suite = Suite.of(_tasks_needed(chosen, clusters), vocabulary, protocol, written, scale, seed)

    checkpoint = _with_lm_head_if_any(model, protocol)
    structure = self_check(checkpoint.model)
    study = Study(Runner(structure, protocol.batch_size), suite.tasks, protocol, level)
    require_heads(named, {layer.index: layer.heads for layer in structure.layers})
    found = _findings(study, chosen, vocabulary, candidates, named, clusters, seed)

    options = {"prompts": prompts, "heads": list(map(str, named)), "candidates": candidates}
    options |= {"scale": scale, "seed": seed}
    about = {
        "model": _model_record(checkpoint, model) | {"causal": structure.causal},
        "protocol": protocol.to_dict() | suite.origin | checkpoint.placement() | options,
        "versions": provenance.versions(),
        "confidence": level,
        "level": study.level,
    }
    return FORMAT.stamp(about | _rounded(plain(found)))


def _findings(
    study: Study,
    labels: list[Label],
    vocabulary: Vocabulary,
    candidates: int,
    named: list[Head],
    clusters: bool,
    seed: int,
) -> Document:
    examples, geometry = Examples(_EXAMPLES_PER_HEAD), Geometry(study.runner.structure)
    watchers: list[Watcher] = [examples.by_output_norm, *([geometry] if clusters else [])]
    study.survey(labels, watchers)
    trials = study.test(labels, candidates, named)
    movers = trials.get("name-mover") if candidates else None
    return {
        "tasks": {name: _task_record(study, name) for name in study.tasks},
        "meanings": {label.name: label.meaning for label in labels},
        "labels": {
            name: [_trial_record(trial, study, vocabulary) for trial in ranked]
            for name, ranked in trials.items()
        },
        "self_repair": self_repair(study, movers) if movers else None,
        "clusters": judge_clusters(study, geometry, seed) if clusters else None,
        "examples": {
            str(head): [e.to_dict(study.tasks[TaskName.TEXT], vocabulary.text) for e in strongest]
            for head, strongest in examples.of.items()
        },
    }


def _head(written: str) -> Head:
    try:
        return read_head(written)
    except ValueError as error:
        raise InputError(f"the head {error}") from None


def _tasks_needed(labels: list[Label], clusters: bool) -> set[TaskName]:
    needed = {name for label in labels for name in (label.pattern_task, label.behaviour) if name}
    return needed | ({TaskName.TEXT, TaskName.NEXT_TOKEN} if clusters else set())


def _with_lm_head_if_any(model: Model, protocol: Protocol) -> Checkpoint:
    """Patterns need no head. Any other fault comes up again on the second try."""
    try:
        return open_checkpoint(model, protocol, lm_head=True)
    except InputError:
        return open_checkpoint(model, protocol)


def _model_record(checkpoint: Checkpoint, model: Model) -> Document:
    if isinstance(model, PreTrainedModel):
        return checkpoint.to_dict()  # Its weights may have changed since they were loaded.
    return checkpoint.to_dict() | provenance.model_fingerprint(model, checkpoint.protocol.revision)


def _task_record(study: Study, name: TaskName) -> Document:
    task = study.tasks[name]
    record = {"description": task.description, "prompts": len(task.prompts)}
    if name in study.writes:
        return record | {"margin": study.margin(name).to_dict()}
    reason = task.reason if name is TaskName.TEXT else study.why_unmeasured(name)
    return record | ({"reason": reason} if reason else {})


def _trial_record(trial: Trial, study: Study, vocabulary: Vocabulary) -> Document:
    record = {"head": str(trial.head), "score": trial.score, "mechanism": trial.is_mechanism}
    record |= {name: getattr(trial, name).to_dict() for name in VERDICTS}
    if trial.example and trial.pattern.status is not ClaimStatus.FAILS:
        task = study.tasks[trial.label.pattern_task]
        record["example"] = trial.example.to_dict(task, vocabulary.text)
    return record


def _rounded(value: Any) -> Any:
    """Digits that are only noise would double the size of the document."""
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_rounded(item) for item in value]
    return float(f"{value:.{_DIGITS}g}") if isinstance(value, float) else value
