import pytest
import torch
from accelerate import Accelerator

from headproof.empirical.model.capture import edit_heads, run_observed, self_check
from headproof.empirical.model.running import (
    differentiating,
    full_precision,
    run_base_model,
    run_model,
)
from headproof.empirical.model.setup import Setup
from headproof.support.errors import InputError


def precisions():
    backends = torch.backends
    return [
        each.fp32_precision for each in (backends, backends.cuda.matmul, backends.mkldnn.matmul)
    ]


@pytest.mark.parametrize("way", ["for all backends", "for one", "the old setting"])
def test_tf32_is_off_and_then_as_before(way):
    def choose(name):
        if way == "the old setting":
            torch.set_float32_matmul_precision({"tf32": "high", "ieee": "highest"}[name])
        else:
            (
                torch.backends.cuda.matmul if way == "for one" else torch.backends
            ).fp32_precision = name

    try:
        choose("tf32")
        before = precisions()
        with full_precision():
            assert "tf32" not in precisions()[1:]
            assert not torch.backends.cuda.matmul.allow_tf32
        assert precisions() == before
        choose("ieee")
        assert "tf32" not in precisions()
    finally:
        torch.set_float32_matmul_precision("highest")
        for each in (torch.backends, torch.backends.cuda.matmul, torch.backends.mkldnn.matmul):
            each.fp32_precision = "none"


@pytest.mark.parametrize("lm_head", [False, True])
def test_a_model_out_of_accelerate_runs_in_float32(lm_head, tiny_model, token_ids):
    model = tiny_model(lm_head=lm_head)
    expected = model(token_ids())[0]
    model = Accelerator(mixed_precision="bf16", cpu=True).prepare(model)
    mixed = model(token_ids())[0]
    assert not mixed.allclose(expected, atol=1e-3)
    assert run_model(self_check(model).model, token_ids()).equal(expected)
    assert model(token_ids())[0].equal(mixed)


def test_weights_made_in_inference_mode_pass_gradients_on(tiny_model, token_ids):
    def gradient(model):
        outputs = []

        def keep(_, z):
            outputs.append(z if z.requires_grad else z.requires_grad_())
            return z

        with differentiating(model), edit_heads(self_check(model), keep):
            return torch.autograd.grad(run_model(model, token_ids()).sum(), outputs[0])[0]

    with torch.inference_mode():
        frozen = tiny_model("llama", lm_head=True)
    ordinary = tiny_model("llama", lm_head=True)
    assert gradient(frozen).equal(gradient(ordinary))
    assert all(weight.is_inference() for weight in frozen.parameters())
    assert all(weight.requires_grad and weight.grad is None for weight in ordinary.parameters())


@pytest.mark.parametrize(
    "scaling",
    [
        {"rope_type": "dynamic", "factor": 2.0},
        {"rope_type": "yarn", "factor": 4.0},
        {"rope_type": "yarn", "factor": 4.0, "original_max_position_embeddings": 16},
        {"rope_type": "linear", "factor": 4.0},
    ],
)
def test_scaled_rotary_positions_reach_past_the_trained_context(scaling, tiny_model, token_ids):
    def build():
        rotary = scaling | {"rope_theta": 1e4}
        return tiny_model("llama", max_position_embeddings=16, rope_parameters=rotary)

    setup, ids, rows = Setup(build(), input_ids=token_ids(1, 64)), token_ids(1, 40), []
    run_base_model(setup.model, setup.corpus.ids([0]))  # A longer window leaves no trace.
    run_observed(setup.structure, ids, lambda capture: rows.append(capture.rows()))
    stock = build()
    stock.set_attn_implementation("eager")
    torch.testing.assert_close(tuple(rows), stock(ids, output_attentions=True).attentions)
    if scaling["rope_type"] != "dynamic":
        with pytest.raises(InputError, match="context of 64"):
            len(Setup(stock, input_ids=token_ids(1, 65)).corpus)


def test_token_types_reach_a_model_that_takes_them(tiny_model, token_ids):
    model, ids = tiny_model("bert"), token_ids()
    assert run_base_model(model, ids, ids % 2).equal(model(ids, token_type_ids=ids % 2)[0])
    model = tiny_model("llama")
    assert run_base_model(model, ids, ids * 0).equal(model(ids)[0])
    with pytest.raises(InputError, match="takes no token_type_ids"):
        run_base_model(model, ids, ids % 2)
