"""Turn a SmolLM checkpoint (safetensors) into one quantised GGUF file.

Weights pass through in slices of a few megabytes, straight to disk, so memory stays small whatever
the model's size. Where the file goes, and when it counts as finished, is `install.py`'s business.
"""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (teaches numpy bfloat16, which safetensors then reads)
import numpy as np
from gguf import GGMLQuantizationType as Quantisation
from numpy.typing import NDArray
from safetensors import safe_open

from agent_ama.models.embedded.q4k import quantise_q4k

# Hugging Face model type -> llama.cpp's architecture and pre-tokenizer.
FAMILIES = {
    "smollm3": (gguf.MODEL_ARCH.SMOLLM3, "smaug-bpe"),
    "llama": (gguf.MODEL_ARCH.LLAMA, "smollm"),
}
SLICE_ROWS = 256


@dataclass(frozen=True)
class _Tensor:
    shard: Path
    source_name: str
    name: str
    shape: tuple[int, ...]
    quantisation: Quantisation


def convert(
    checkpoint: Path, target: Path, quantisation: str, on_progress: Callable[[int, int], None]
) -> None:
    """Write `checkpoint` to `target`, reporting the weights done and their total as it goes."""
    config = json.loads((checkpoint / "config.json").read_bytes())
    architecture, pre_tokenizer = FAMILIES[config["model_type"]]
    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    tensors = list(_list_tensors(checkpoint, names, Quantisation[quantisation]))

    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[architecture])
    try:
        _describe_network(writer, config)
        _describe_tokenizer(writer, checkpoint, config["vocab_size"], pre_tokenizer)
        for tensor in tensors:
            size = prod(gguf.quant_shape_to_byte_shape(tensor.shape, tensor.quantisation))
            writer.add_tensor_info(
                tensor.name, tensor.shape, np.dtype(np.float32), size, tensor.quantisation
            )
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        done, total = 0, sum(prod(tensor.shape) for tensor in tensors)
        for tensor in tensors:
            writer.write_tensor_data(np.concatenate(list(_quantised_slices(tensor, config))))
            done += prod(tensor.shape)
            on_progress(done, total)
    finally:
        writer.close()


def _list_tensors(
    checkpoint: Path, names: gguf.TensorNameMap, quantisation: Quantisation
) -> Iterator[_Tensor]:
    for shard in sorted(checkpoint.glob("*.safetensors")):
        with safe_open(shard, framework="numpy") as weights:
            for source_name in weights.keys():  # noqa: SIM118  (not a dict)
                shape = tuple(weights.get_slice(source_name).get_shape())
                name = names.get_name(source_name, try_suffixes=(".weight",)) or source_name
                if len(shape) == 1:
                    chosen = Quantisation.F32
                elif name == "token_embd.weight":
                    # It doubles as the output layer, where 4 bits cost the most accuracy.
                    chosen = Quantisation.Q8_0
                else:
                    chosen = quantisation
                yield _Tensor(shard, source_name, name, shape, chosen)


def _quantised_slices(tensor: _Tensor, config: dict[str, Any]) -> Iterator[NDArray[Any]]:
    head_size = config["hidden_size"] // config["num_attention_heads"]
    rotary = tensor.name.endswith(("attn_q.weight", "attn_k.weight"))
    step = SLICE_ROWS // head_size * head_size  # Whole heads, which are reordered one by one.
    for start in range(0, tensor.shape[0], step):
        # Reopened for each slice: pages of a mapped file count as memory until it is closed.
        with safe_open(tensor.shard, framework="numpy") as weights:
            stop = min(start + step, tensor.shape[0])
            rows = weights.get_slice(tensor.source_name)[start:stop].astype(np.float32)
        if rotary:
            # Hugging Face stores each head's rotary pairs as two halves; llama.cpp interleaves.
            halves = rows.reshape(-1, 2, head_size // 2, rows.shape[1])
            rows = halves.swapaxes(1, 2).reshape(rows.shape)
        if tensor.quantisation == Quantisation.Q4_K:
            yield quantise_q4k(rows)
        else:
            yield gguf.quantize(rows, tensor.quantisation)


def _describe_network(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_vocab_size(config["vocab_size"])


def _describe_tokenizer(
    writer: gguf.GGUFWriter, checkpoint: Path, vocabulary_size: int, pre_tokenizer: str
) -> None:
    tokenizer = json.loads((checkpoint / "tokenizer.json").read_bytes())
    tokens = [f"[PAD{number}]" for number in range(vocabulary_size)]
    kinds = [gguf.TokenType.UNUSED] * vocabulary_size
    for text, number in tokenizer["model"]["vocab"].items():
        tokens[number], kinds[number] = text, gguf.TokenType.NORMAL
    for added in tokenizer["added_tokens"]:
        tokens[added["id"]] = added["content"]
        kinds[added["id"]] = (
            gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        )
    merges = tokenizer["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(pre_tokenizer)
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in merges])
    writer.add_eos_token_id(tokens.index("<|im_end|>"))
    writer.add_add_bos_token(False)
