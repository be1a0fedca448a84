import json
import math
import random
import subprocess
import sys

import numpy as np
import pytest
import torch
from transformers import Trainer, TrainerCallback, TrainingArguments

from headproof.empirical import Tracker
from headproof.support.errors import HeadproofWarning, InputError


def trainer_of(model, ids, folder, **options):
    usual = {"max_steps": 5, "logging_steps": 2, "save_strategy": "no", "learning_rate": 0.01}
    arguments = TrainingArguments(
        folder, per_device_train_batch_size=2, use_cpu=True, disable_tqdm=True, **usual | options
    )
    return Trainer(model, arguments, train_dataset=[{"input_ids": r, "labels": r} for r in ids])


def logged(trainer, key):
    return {entry["step"]: entry[key] for entry in trainer.state.log_history if key in entry}


def test_scalars_reach_the_history_and_tensorboard(
    tmp_path, monkeypatch, tiny_model, token_ids, by_hooks
):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    model, ids = tiny_model(lm_head=True), token_ids()
    before = by_hooks(model, ids)
    trainer = trainer_of(model, token_ids(8, seed=1), tmp_path, report_to="tensorboard")
    tracker = Tracker(ids, statistics=["entropy", "output_distance", "loss"]).attach(trainer)
    trainer.train()
    after = by_hooks(model, ids)
    events = EventAccumulator(str(next(tmp_path.rglob("events.*")))).Reload()
    for word in ("min", "mean", "max"):
        found = logged(trainer, f"headproof/entropy/{word}")
        assert list(found) == [0, 2, 4, 5]
        expected = [getattr(entropy, word)() for entropy in (before, after)]
        assert [found[0], found[5]] == pytest.approx(expected, rel=1e-4)
        shown = events.Scalars(f"train/headproof/entropy/{word}")
        assert {event.step: event.value for event in shown} == pytest.approx(found)
    assert list(logged(trainer, "loss")) == [2, 4]
    assert logged(trainer, "headproof/output_distance/min")[5] > 0
    assert logged(trainer, "headproof/loss/mean")[5] > 0
    frame = tracker.result().to_frame().query("checkpoint == '5' and statistic == 'entropy'")
    assert frame.value.to_numpy() == pytest.approx(after.ravel(), rel=1e-4)


class Witness(TrainerCallback):
    """Records all that training depends on, as each step begins."""

    def __init__(self):
        self.seen = []

    def on_step_begin(self, args, state, control, model, **_):
        modes = [module.training for module in model.modules()]
        flags = [(weight.requires_grad, weight.grad is None) for weight in model.parameters()]
        chance = random.random(), np.random.random(), torch.get_rng_state().tolist()
        self.seen.append((modes, flags, chance, model.config._attn_implementation))


@pytest.mark.parametrize(
    ("is_lora", "options"),
    [
        (False, {"gradient_accumulation_steps": 2, "gradient_checkpointing": True}),
        (True, {"bf16": True}),
    ],
)
def test_training_is_bit_for_bit_the_same(
    tmp_path, tiny_model, token_ids, by_hooks, is_lora, options
):
    def noisy(rows):
        return rows.amax(-1) + 0 * (torch.rand(()) + random.random() + np.random.random())

    def train(tracker):
        torch.manual_seed(0)
        model = tiny_model("llama", lm_head=True, attention_dropout=0.1)
        if is_lora:
            import peft

            config = peft.LoraConfig(target_modules="all-linear", lora_dropout=0.1)
            model = peft.get_peft_model(model, config)
        trainer = trainer_of(model, token_ids(8, seed=1), tmp_path, max_steps=3, **options)
        trainer.add_callback(witness := Witness())
        if tracker:
            tracker.attach(trainer)
        trainer.train()
        return trainer, witness.seen

    plain, usual = train(None)
    tracked, seen = train(Tracker(token_ids(), ["entropy", noisy, "induction"], every=1))
    assert seen == usual
    assert all(map(torch.equal, plain.model.parameters(), tracked.model.parameters()))
    assert logged(tracked, "loss") == logged(plain, "loss")
    model = tracked.accelerator.unwrap_model(tracked.model, keep_fp32_wrapper=False)
    expected = by_hooks(model.merge_and_unload() if is_lora else model, token_ids()).mean()
    assert logged(tracked, "headproof/entropy/mean")[3] == pytest.approx(expected, rel=1e-4)


def test_a_run_that_diverges_goes_on_and_logs_no_number(tmp_path, tiny_model, token_ids):
    class Diverge(TrainerCallback):
        def on_step_end(self, args, state, control, model, **_):
            if state.global_step == 3:
                model.transformer.wte.weight.data.fill_(math.nan)

    trainer = trainer_of(tiny_model(lm_head=True), token_ids(8), tmp_path, max_steps=4)
    trainer.add_callback(Diverge())
    tracker = Tracker(token_ids(), ["entropy"]).attach(trainer)
    with pytest.warns(HeadproofWarning, match="step 4 is not tracked"):
        trainer.train()
    assert np.isnan([*logged(trainer, "headproof/entropy/min").values()]).tolist() == [0, 0, 1]
    assert tracker.result()["checkpoints"][-1]["error"]


def test_epochs_an_early_stop_and_a_resumed_run(tmp_path, tiny_model, token_ids):
    class Stop(TrainerCallback):
        def on_save(self, args, state, control, **_):
            control.should_training_stop |= state.global_step == 3

    options = {"logging_strategy": "epoch", "save_strategy": "steps", "save_steps": 3}
    trainer = trainer_of(tiny_model(lm_head=True), token_ids(4), tmp_path, **options)
    trainer.add_callback(Stop())
    tracker = Tracker(token_ids(), ["entropy"]).attach(trainer)
    trainer.train()
    assert list(logged(trainer, "headproof/entropy/min")) == [0, 2, 3]
    trainer.train(resume_from_checkpoint=True)
    assert [point["checkpoint"] for point in tracker.result()["checkpoints"]] == list("02345")


def test_a_tracker_that_is_not_attached_says_what_it_lacks(tmp_path, tiny_model, token_ids):
    trainer = trainer_of(tiny_model(lm_head=True), token_ids(), tmp_path, max_steps=1)
    trainer.add_callback(Tracker(token_ids(), ["entropy"]))
    with pytest.warns(HeadproofWarning, match="attach"):
        trainer.train()
    assert list(logged(trainer, "headproof/entropy/min")) == [0, 1]


def test_mistakes_show_before_the_first_step(tmp_path, tiny_model, token_ids):
    with pytest.raises(InputError, match="did you mean 'entropy'"):
        Tracker(token_ids(), ["entropi"])
    trainer = trainer_of(tiny_model(lm_head=True), token_ids(8), tmp_path)
    Tracker(token_ids() + 100).attach(trainer)
    with pytest.raises(InputError, match="vocabulary"):
        trainer.train()
    assert trainer.state.global_step == 0


def test_a_sharded_model_is_refused(tmp_path, tiny_model, token_ids):
    trainer = trainer_of(tiny_model(lm_head=True), token_ids(), tmp_path)
    trainer.is_fsdp_enabled = True
    with pytest.raises(InputError, match="shard"):
        Tracker(token_ids()).attach(trainer)


# The ranks are forked after the imports, which would otherwise be most of the cost.
TWO_RANKS = """
import json, os, sys, torch
from transformers import GPT2LMHeadModel, Trainer, TrainingArguments
from headproof.empirical import Tracker

def train(rank, folder):
    os.environ.update(RANK=str(rank), LOCAL_RANK=str(rank), WORLD_SIZE="2", LOCAL_WORLD_SIZE="2")
    torch.distributed.init_process_group("gloo", f"file://{folder}/meet", rank=rank, world_size=2)
    ids, found = torch.load(folder + "/ids.pt"), []
    for is_tracked in (False, True):
        model = GPT2LMHeadModel.from_pretrained(folder)
        arguments = TrainingArguments(
            folder, max_steps=2, logging_steps=1, per_device_train_batch_size=1, use_cpu=True,
            save_strategy="no", ddp_backend="gloo", learning_rate=0.01,
        )
        rows = [{"input_ids": row, "labels": row} for row in ids]
        trainer = Trainer(model, arguments, train_dataset=rows)
        if is_tracked:
            Tracker(ids, ["entropy"]).attach(trainer)
        trainer.train()
        found.append(list(model.parameters()))
    assert isinstance(trainer.model_wrapped, torch.nn.parallel.DistributedDataParallel)
    assert all(map(torch.equal, *found))
    model.save_pretrained(folder + "/trained")
    with open(f"{folder}/{rank}.json", "w") as file:
        json.dump(trainer.state.log_history[-3:], file)

torch.multiprocessing.start_processes(train, (sys.argv[1],), nprocs=2, start_method="fork")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the ranks are forked")
def test_two_ranks(tmp_path, monkeypatch, tiny_model, token_ids, by_hooks):
    model = tiny_model(lm_head=True)
    model.save_pretrained(tmp_path)
    torch.save(token_ids(), tmp_path / "ids.pt")
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    monkeypatch.setenv("MASTER_ADDR", "127.0.0.1")
    command = [sys.executable, "-c", TWO_RANKS, tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    expected = by_hooks(type(model).from_pretrained(tmp_path / "trained"), token_ids()).min()
    for rank in range(2):
        entry = json.loads((tmp_path / f"{rank}.json").read_text())[0]
        assert entry["headproof/entropy/min"] == pytest.approx(expected, rel=1e-4)
