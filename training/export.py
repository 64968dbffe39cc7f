"""Write a training state as the GGUF adapter that llama.cpp loads."""

from pathlib import Path

import gguf
import torch

from training.network import ALPHA, FIRST_ADAPTED_LAYER, PROJECTIONS, Checkpoint

LICENCE = "CC-BY-SA-4.0"


def export(checkpoint: Path, state: Path, target: Path) -> None:
    config, adapter = Checkpoint(checkpoint).config, torch.load(state)["adapter"]
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.SMOLLM3, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    heads = [config["num_attention_heads"], *[config["num_key_value_heads"]] * 2]
    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[gguf.MODEL_ARCH.SMOLLM3])
    writer.add_type(gguf.GGUFType.ADAPTER)
    writer.add_license(LICENCE)
    writer.add_string(gguf.Keys.Adapter.TYPE, "lora")
    writer.add_float32(gguf.Keys.Adapter.LORA_ALPHA, ALPHA)
    for key in (key.removesuffix(".a") for key in adapter if key.endswith(".a")):
        _, layer, kind = key.split(".")
        a, whole, parts = adapter[f"{key}.a"], adapter[f"{key}.b"], PROJECTIONS[kind]
        widths = [n * head_size for n in heads] if kind == "qkv" else len(whole) // len(parts)
        for part, b in zip(parts, whole.split(widths), strict=True):
            if part.endswith(("q_proj", "k_proj")):
                # As for the weights: llama.cpp interleaves each head's two halves.
                b = b.reshape(-1, 2, head_size // 2, b.shape[1]).transpose(1, 2).reshape(b.shape)
            name = names.get_name(f"model.layers.{layer}.{part}")
            writer.add_tensor(f"{name}.weight.lora_a", a.half().numpy())
            writer.add_tensor(f"{name}.weight.lora_b", b.half().numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def read_back(checkpoint: Path, adapter: Path) -> dict[str, torch.Tensor]:
    """The state that `export` wrote this adapter from."""
    config = Checkpoint(checkpoint).config
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.SMOLLM3, config["num_hidden_layers"])
    half = config["hidden_size"] // config["num_attention_heads"] // 2
    stored = {t.name: torch.tensor(t.data).float() for t in gguf.GGUFReader(adapter).tensors}
    state = {}
    for layer in range(FIRST_ADAPTED_LAYER, config["num_hidden_layers"]):
        for kind, parts in PROJECTIONS.items():
            pieces = []
            for part in parts:
                name = names.get_name(f"model.layers.{layer}.{part}")
                b = stored[f"{name}.weight.lora_b"]
                if part.endswith(("q_proj", "k_proj")):
                    b = b.reshape(-1, half, 2, b.shape[1]).transpose(1, 2).reshape(b.shape)
                pieces.append(b)
            state[f"layers.{layer}.{kind}.a"] = stored[f"{name}.weight.lora_a"]
            state[f"layers.{layer}.{kind}.b"] = torch.cat(pieces)
    return state
