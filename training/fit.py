"""Train the adapter, one pack of examples a step. The same call resumes from the last step."""

import json
import time
from itertools import count
from pathlib import Path

import torch
from tokenizers import Tokenizer
from torch.nn import functional

from agent_ama.models.embedded.adapter_text import END_OF_REPLY, adapter_text
from training.export import read_back
from training.network import Checkpoint, Network
from training.packing import Pack, packed

WARM_UP_STEPS = 6
DECAY_SHARE = 0.5


def learning_rate(peak: float, step: int, steps: int) -> float:
    """Level at first, so that a run can be lengthened until its decay begins."""
    return peak * min((step + 1) / WARM_UP_STEPS, 1, (steps - step) / (steps * DECAY_SHARE))


def fit(
    checkpoint: Path, examples: Path, state: Path, seed: int, start: Path | None, rate: float
) -> None:
    """`start` is an adapter to go on from."""
    torch.manual_seed(seed)
    torch._dynamo.config.recompile_limit = 32
    tokenizer = Tokenizer.from_file(str(checkpoint / "tokenizer.json"))
    network = Network(Checkpoint(checkpoint))
    optimiser = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.98), weight_decay=0)
    done = 0
    if state.exists():
        saved = torch.load(state)
        network.load_state_dict(saved["adapter"])
        optimiser.load_state_dict(saved["optimiser"])
        done = saved["step"]
    elif start:
        network.load_state_dict(read_back(checkpoint, start))
    for step in count(done):
        # Read afresh, so that a run can be fitted to the time left by changing its file.
        lines = examples.read_text(encoding="utf-8").splitlines()
        if step >= (steps := len(lines)):
            return
        started, line = time.monotonic(), json.loads(lines[step])
        pack = _tokenised(line["examples"], tokenizer)
        loss = _loss(network, pack)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.param_groups[0]["lr"] = learning_rate(rate, step, steps)
        optimiser.step()
        optimiser.zero_grad()
        saved = {"adapter": network.state_dict(), "optimiser": optimiser.state_dict()}
        torch.save(saved | {"step": step + 1}, draft := state.with_suffix(".part"))
        draft.replace(state)
        print(
            f"{step + 1}/{steps} {line['source']}: loss {loss.item():.3f}, "
            f"{len(line['examples'])} examples, {len(pack.tokens)} tokens, "
            f"{time.monotonic() - started:.1f} s",
            flush=True,
        )


def _tokenised(examples: list[dict], tokenizer: Tokenizer) -> Pack:
    def tokens(text: str) -> list[int]:
        return tokenizer.encode(text, add_special_tokens=False).ids

    return packed(
        (
            tokens(adapter_text(example["messages"])),
            tokens(example["reply"] + END_OF_REPLY),
        )
        for example in examples
    )


def _loss(network: Network, pack: Pack) -> torch.Tensor:
    sees = torch.eye(len(pack.tokens), dtype=torch.bool)
    for place, parent in enumerate(pack.parents):
        if parent >= 0:
            sees[place] |= sees[parent]
    places, targets = torch.tensor(pack.targets).T
    logits = network(torch.tensor(pack.tokens), torch.tensor(pack.positions), sees, places)
    return functional.cross_entropy(logits, targets)
