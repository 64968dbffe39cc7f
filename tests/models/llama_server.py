"""llama.cpp's own server, with its OpenAI interface, as a user would run it.

    python tests/models/llama_server.py MODEL.gguf --check

runs Agent-AMA against it with those flags. MODEL.jinja, if it exists, is the chat template: a file
that Agent-AMA converted has none, and llama.cpp's stand-in tells the model of no tools.
"""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

KEY = "a-key-for-llama-cpp"
_SERVE = """
import os, sys, xllamacpp
params = xllamacpp.CommonParams()
params.model.path, params.api_keys, params.n_ctx = sys.argv[1], [sys.argv[2]], int(sys.argv[3])
params.hostnames, params.n_parallel, params.offline, params.verbosity = ["127.0.0.1"], 1, True, 0
params.cpuparams.n_threads = params.cpuparams_batch.n_threads = int(sys.argv[4])
params.chat_template = sys.argv[5]
server = xllamacpp.Server(params)
print(server.listening_address, flush=True)
sys.stdin.read()
os._exit(0)
"""


@contextmanager
def serving(model, context_tokens=4096, threads=1, template=""):
    """Yields the settings that point at it."""
    command = [
        sys.executable,
        "-c",
        _SERVE,
        *map(str, (model, KEY, context_tokens, threads, template)),
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, text=True, **pipes) as server:
        address = next(line.strip() for line in server.stdout if line.startswith("http"))
        yield {"OPENAI_BASE_URL": f"{address}/v1", "OPENAI_API_KEY": KEY}


if __name__ == "__main__":
    program = [sys.executable, Path(__file__).parents[2] / "main.py", "--model", "openai:llama"]
    beside = Path(sys.argv[1]).with_suffix(".jinja")
    template = beside.read_text() if beside.exists() else ""
    with serving(sys.argv[1], threads=os.cpu_count(), template=template) as settings:
        sys.exit(subprocess.call([*program, *sys.argv[2:]], env=os.environ | settings))
