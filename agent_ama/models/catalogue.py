"""The models that Agent-AMA knows how to fetch by name."""

from dataclasses import dataclass
from pathlib import Path

GB = 1_000_000_000


@dataclass(frozen=True)
class KnownModel:
    """`ready` is OWNER/REPO/FILE of a finished GGUF; failing that, `checkpoint` is converted.

    Of the checkpoint's `revisions`, the first that the hub serves is taken.
    `template` replaces the one in the file, so that both routes give the model the same text.
    `adapter` was trained on this model to write our queries: see docs/training.md.
    """

    name: str
    checkpoint: str
    revisions: tuple[str, ...]
    checkpoint_bytes: int
    quantisation: str
    model_bytes: int
    template: str
    ready: str | None = None
    ready_revision: str = "main"
    ready_sha256: str = ""
    adapter: Path | None = None


def _chat_template(system_heading: str, system_end: str, reply_start: str) -> str:
    return (
        "{% for message in messages %}{{ '<|im_start|>' + message.role + '\n' }}"
        "{% if message.role == 'system' %}"
        f"{{{{ '{system_heading}' + message.content + '{system_end}' }}}}"
        "{% elif message.role == 'assistant' %}"
        f"{{{{ '{reply_start}' + message.content + '<|im_end|>\n' }}}}"
        "{% else %}{{ message.content + '<|im_end|>\n' }}{% endif %}{% endfor %}"
        "{% if add_generation_prompt %}"
        f"{{{{ '<|im_start|>assistant\n{reply_start}' }}}}"
        "{% endif %}"
    )


DEFAULT_MODEL = KnownModel(
    name="SmolLM3-3B",
    ready="ggml-org/SmolLM3-3B-GGUF/SmolLM3-Q4_K_M.gguf",
    ready_revision="4965cb60b150737b68a0408c36aeefb65078f894",
    ready_sha256="8334b850b7bd46238c16b0c550df2138f0889bf433809008cc17a8b05761863e",
    checkpoint="HuggingFaceTB/SmolLM3-3B",
    # The first was measured, but is known only from a mirror. Public projects pin the second.
    revisions=(
        "fcdab600285a1a9288ed2b08a38e2499bb9cca79",
        "a07cc9a04f16550a088caea529712d1d335b0ac1",
    ),
    checkpoint_bytes=6_170_000_000,
    quantisation="Q4_K",
    model_bytes=1_920_000_000,
    # The maker's layout less its date line, which would void the saved prompt every midnight.
    # An empty <think> block turns thinking off.
    template=_chat_template(
        "## Metadata\n\nReasoning Mode: /no_think\n\n## Custom Instructions\n\n",
        "\n\n",
        "<think>\n\n</think>\n",
    ),
    adapter=Path(__file__).parent / "embedded" / "sql-adapter.gguf",
)
# Too small to write useful SQL, but it takes the whole embedded path in seconds.
TINY_MODEL = KnownModel(
    name="SmolLM2-135M-Instruct",
    checkpoint="HuggingFaceTB/SmolLM2-135M-Instruct",
    revisions=("12fd25f77366fa6b3b4b768ec3050bf629380bac",),
    checkpoint_bytes=272_000_000,
    quantisation="Q8_0",
    model_bytes=145_000_000,
    template=_chat_template("", "<|im_end|>\n", ""),
)
KNOWN_MODELS = {model.name.lower(): model for model in (DEFAULT_MODEL, TINY_MODEL)}
