"""Small random models, for tests that need no checkpoint."""

import pytest

_SMALL = {
    "vocab_size": 97,
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 8,
    "intermediate_size": 48,
    "max_position_embeddings": 256,
    "moe_intermediate_size": 16,
    "num_experts": 4,
    "num_local_experts": 4,
    "num_experts_per_tok": 2,
    "bos_token_id": 1,
    "eos_token_id": 2,
}


@pytest.fixture(scope="session")
def tiny_model():
    """`tiny_model(family, lm_head=False, seed=0, **config)`: 2 layers, 4 heads, 97 tokens."""
    import torch
    import transformers

    def build(family="gpt2", *, lm_head=False, seed=0, **options):
        default = transformers.AutoConfig.for_model(family)
        sizes = {
            name: size
            for name, size in _SMALL.items()
            if hasattr(default, name) and not isinstance(getattr(type(default), name, 0), property)
        }
        config = transformers.AutoConfig.for_model(family, **{"pad_token_id": 0} | sizes | options)
        loader = transformers.AutoModelForCausalLM if lm_head else transformers.AutoModel
        if family == "t5":
            loader = transformers.AutoModelForTextEncoding
        with torch.random.fork_rng(), torch.no_grad():
            torch.manual_seed(seed)
            model = loader.from_config(config)
            # Fresh weights are too small to expose an error, and fresh biases are zero.
            for parameter in model.parameters():
                parameter += 0.2 * torch.randn_like(parameter)
        return model.eval()

    return build


@pytest.fixture(scope="session")
def token_ids():
    """`token_ids(windows, length, seed=0)`: ids for `tiny_model`, none of them special."""
    import torch

    def draw(windows=4, length=24, seed=0):
        generator = torch.Generator().manual_seed(seed)
        return torch.randint(3, 97, (windows, length), generator=generator)

    return draw
