"""SmolLM3 with a low-rank adapter on its upper layers. The lower ones need no backward pass."""

import json
from pathlib import Path

import torch
from safetensors import safe_open
from torch import nn
from torch.nn import functional

from training.int8 import FLOAT, Frozen

FIRST_ADAPTED_LAYER = 12
RANK, ALPHA = 8, 32
BLOCK_TOKENS = 128
# Projections of one input are multiplied as one, and share the first half of their adapter.
PROJECTIONS = {
    "qkv": ("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"),
    "out": ("self_attn.o_proj",),
    "gate_up": ("mlp.gate_proj", "mlp.up_proj"),
    "down": ("mlp.down_proj",),
}


class Checkpoint:
    def __init__(self, folder: Path) -> None:
        self.config = json.loads((folder / "config.json").read_bytes())
        self._folder = folder
        index = json.loads((folder / "model.safetensors.index.json").read_bytes())
        self._shards = index["weight_map"]

    def weight(self, part: str) -> torch.Tensor:
        name = f"model.{part}.weight"
        with safe_open(self._folder / self._shards[name], framework="pt") as shard:
            return shard.get_tensor(name).clone()


@torch.compile(dynamic=True)
def _normalised(rows: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    return (rows * torch.rsqrt(rows.square().mean(1, keepdim=True) + 1e-6) * weight).to(FLOAT)


@torch.compile(dynamic=True)
def _gated(both: torch.Tensor) -> torch.Tensor:
    gate, up = both.chunk(2, 1)
    return functional.silu(gate) * up


def _rotated(heads: torch.Tensor, angles: torch.Tensor) -> torch.Tensor:
    first, second = heads.chunk(2, -1)
    cos, sin = angles
    return torch.cat((first * cos - second * sin, second * cos + first * sin), -1)


Blocks = list[tuple[torch.Tensor, torch.Tensor]]


def blocks_of(sees: torch.Tensor) -> Blocks:
    """For each run of tokens: those that any of them sees, and a mask."""
    blocks = []
    for part in sees.split(BLOCK_TOKENS):
        seen = part.any(0).nonzero().flatten()
        blocks.append((seen, torch.where(part[:, seen], 0, -torch.inf).to(FLOAT)))
    return blocks


def attended(
    query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, blocks: Blocks
) -> torch.Tensor:
    """Each is (head, token, feature). Several heads of `query` share one of `key` and `value`."""
    shared, _, size = key.shape
    outputs = []
    for part, (seen, mask) in zip((query * size**-0.5).split(BLOCK_TOKENS, 1), blocks, strict=True):
        scores = part.reshape(shared, -1, size) @ key.index_select(1, seen).mT
        weights = (scores.view(-1, *mask.shape) + mask).softmax(-1).view(scores.shape)
        outputs.append((weights @ value.index_select(1, seen)).view(part.shape))
    return torch.cat(outputs, 1)


class Projection(nn.Module):
    def __init__(self, weights: list[torch.Tensor], is_adapted: bool) -> None:
        super().__init__()
        weight = torch.cat(weights)
        self.widths = [len(part) for part in weights]
        self.frozen = Frozen(weight, passes_gradients=is_adapted)
        self.is_adapted = is_adapted
        if is_adapted:
            bound = weight.shape[1] ** -0.5
            self.a = nn.Parameter(torch.empty(RANK, weight.shape[1]).uniform_(-bound, bound))
            self.b = nn.Parameter(torch.zeros(len(weight), RANK))

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        product = self.frozen(rows)
        if not self.is_adapted:
            return product
        return product.addmm_(rows @ self.a.to(FLOAT).T * (ALPHA / RANK), self.b.to(FLOAT).T)


class Layer(nn.Module):
    def __init__(self, checkpoint: Checkpoint, number: int) -> None:
        super().__init__()
        for name, parts in PROJECTIONS.items():
            weights = [checkpoint.weight(f"layers.{number}.{part}") for part in parts]
            self.add_module(name, Projection(weights, number >= FIRST_ADAPTED_LAYER))
        self.norms = [
            checkpoint.weight(f"layers.{number}.{name}_layernorm").float()
            for name in ("input", "post_attention")
        ]
        config = checkpoint.config
        self.head_size = config["hidden_size"] // config["num_attention_heads"]
        self.is_rotary = bool(config["no_rope_layers"][number])

    def forward(self, rows: torch.Tensor, angles: torch.Tensor, blocks: Blocks) -> torch.Tensor:
        query, key, value = (
            part.view(len(rows), -1, self.head_size).transpose(0, 1)
            for part in self.qkv(_normalised(rows, self.norms[0])).split(self.qkv.widths, 1)
        )
        if self.is_rotary:
            query, key = _rotated(query, angles), _rotated(key, angles)
        seen = attended(query, key.contiguous(), value.contiguous(), blocks)
        rows = rows + self.out(seen.transpose(0, 1).reshape(rows.shape))
        return rows + self.down(_gated(self.gate_up(_normalised(rows, self.norms[1]))))


class Network(nn.Module):
    """Its parameters are the adapter's alone."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__()
        config = checkpoint.config
        self.embeddings = checkpoint.weight("embed_tokens")
        self.head = Frozen(self.embeddings, passes_gradients=True)
        self.norm = checkpoint.weight("norm").float()
        self.layers = nn.ModuleList(
            Layer(checkpoint, n) for n in range(config["num_hidden_layers"])
        )
        size = self.layers[0].head_size
        self.frequencies = config["rope_theta"] ** -(torch.arange(0, size, 2) / size)

    def forward(
        self, tokens: torch.Tensor, positions: torch.Tensor, sees: torch.Tensor, at: torch.Tensor
    ) -> torch.Tensor:
        """The logits after each of the tokens `at`. `sees[i, j]`: token i attends to token j."""
        turns = positions[:, None] * self.frequencies
        angles = torch.stack((turns.cos(), turns.sin())).to(FLOAT)
        blocks = blocks_of(sees)
        rows = self.embeddings[tokens].float()
        for layer in self.layers:
            rows = layer(rows, angles, blocks)
        return self.head(_normalised(rows[at], self.norm)).float()
