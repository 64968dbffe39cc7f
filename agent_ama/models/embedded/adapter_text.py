"""A conversation as the adapter reads it. The model's own chat layout costs a fifth more tokens."""

from collections.abc import Mapping, Sequence

END_OF_REPLY = "<|im_end|>"
_FORMS = {"system": "{}\n\n", "user": "Q:\n{}\nSQL:\n", "assistant": f"{{}}{END_OF_REPLY}\n"}


def adapter_text(messages: Sequence[Mapping[str, str]]) -> str:
    return "".join(_FORMS[message["role"]].format(message["content"]) for message in messages)
