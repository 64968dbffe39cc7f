"""A script, started by `server.py`, that runs llama.cpp's server until the chat goes away."""

import json
import os
import shutil
import signal
import sys
import threading
from typing import Any

import xllamacpp


def start_server(request: dict[str, Any]) -> Any:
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
    return xllamacpp.Server(params)


def _exit_with_the_chat(private_folder: str) -> None:
    sys.stdin.read()
    shutil.rmtree(private_folder, ignore_errors=True)
    os._exit(0)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.umask(0o077)
    request = json.loads(sys.stdin.readline())
    watcher = threading.Thread(
        target=_exit_with_the_chat, args=(request["private_folder"],), daemon=True
    )
    watcher.start()
    server = start_server(request)
    print(json.dumps({"address": server.listening_address}), flush=True)
    watcher.join()


if __name__ == "__main__":
    main()
