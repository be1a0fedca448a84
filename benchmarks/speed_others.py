"""Capture alone, in TransformerLens and nnsight: rows and head outputs, with no statistics.

speed.py starts this in an environment of its own, and asks for one timing on each line.
"""

import json
import sys
import time
from contextlib import redirect_stdout

import torch


def transformer_lens(name):
    from transformer_lens.model_bridge import TransformerBridge

    model = TransformerBridge.boot_transformers(name, device="cpu", dtype=torch.float32)
    layers = model.cfg.n_layers
    hooks = [f"blocks.{i}.attn.hook_{kind}" for i in range(layers) for kind in ("pattern", "z")]

    def capture(batch):
        # Stopping there leaves out the language-model head, as the forward pass does.
        _, cache = model.run_with_cache(batch, names_filter=hooks, stop_at_layer=layers)
        assert all(hook in cache for hook in hooks)
        return cache

    return capture


def nnsight(name):
    from nnsight import NNsight
    from transformers import AutoModel

    stock = AutoModel.from_pretrained(name, dtype=torch.float32, attn_implementation="eager")
    model = NNsight(stock)
    if stock.config.model_type == "gpt2":
        layers = [(block.attn, block.attn.c_proj) for block in model.h]
    else:
        layers = [(block.self_attn, block.self_attn.o_proj) for block in model.layers]

    def capture(batch):
        saved = []
        with model.trace(batch, use_cache=False):
            for attention, projection in layers:
                saved.append((projection.input, attention.output[1]))
        assert len(saved) == len(layers)
        return saved

    return capture


@torch.no_grad()
def main(name):
    answers = sys.stdout
    with redirect_stdout(sys.stderr):
        libraries = {
            "TransformerLens, capture alone": transformer_lens(name),
            "nnsight, capture alone": nnsight(name),
        }
        print(json.dumps(list(libraries)), file=answers, flush=True)
        for line in sys.stdin:
            request = json.loads(line)
            batches = [torch.tensor(batch) for batch in request["batches"]]
            wall, cpu = time.perf_counter(), time.process_time()
            for batch in batches:
                libraries[request["name"]](batch)
            seconds = time.perf_counter() - wall, time.process_time() - cpu
            print(json.dumps(seconds), file=answers, flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
