"""llama.cpp's server, in the child process that `server.py` starts."""

import os
import shutil
from typing import Any

import xllamacpp


class Host:
    def __init__(self, private_folder: str) -> None:
        self._private_folder = private_folder

    def start(self, request: dict[str, Any]) -> str | None:
        """Where it listens; None if the model would not load."""
        parameters = _parameters(request)
        try:
            self._server = xllamacpp.Server(parameters)
        except RuntimeError:
            return None
        return str(self._server.listening_address)

    def abandon(self) -> None:
        shutil.rmtree(self._private_folder, ignore_errors=True)


def _parameters(request: dict[str, Any]) -> Any:
    params = xllamacpp.CommonParams()
    params.model.path = request["model"]
    # llama.cpp rearranges the weights for the CPU, so a mapped file would be a second copy.
    params.load_mode = xllamacpp.llama_load_mode.LLAMA_LOAD_MODE_NONE
    params.chat_template = request["template"]
    params.hostnames = [request["listen_on"]]
    params.api_keys = [request["key"]]
    params.slot_save_path = request["saved_prompts"] + os.sep
    params.n_parallel = request["slots"]
    params.n_ctx = request["slots"] * request["context_tokens"]
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = request["threads"]
    # Progress is reported, and a cancelled request noticed, only between batches.
    params.n_batch = params.n_ubatch = 64
    # Each slot keeps its own prompt; copies of old ones would only grow the process.
    params.cache_ram_mib = 0
    params.cache_idle_slots = False
    # On a CPU it slows the writing of each token by about an eighth.
    params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
    params.ui = params.warmup = params.endpoint_slots = False
    params.offline = True
    params.verbosity = 0
    return params
