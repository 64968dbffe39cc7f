"""The whole embedded path on a real, tiny model. It downloads 270 MB, so it needs the hub."""

import os
import re
import subprocess
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

import gguf
import httpx
import numpy as np
import psutil
import pytest
from helpers import MAIN, json_lines, run

import main
from agent_ama.events import Step
from agent_ama.meaning.short.grammar import grammar
from agent_ama.models.choice import choose_model
from agent_ama.models.embedded.q4k import quantise_q4k
from agent_ama.models.embedded.runtime import Runtime
from agent_ama.settings import Settings
from agent_ama.support.tasks import Task

pytestmark = pytest.mark.download
TINY = "local:SmolLM2-135M-Instruct"
STATUSES = {"answered", "unsure", "clarify", "declined", "failed"}
FAILING_GPU = """
import os, xllamacpp
def start(params, real=xllamacpp.Server):
    with open("tries", "a") as tries:
        tries.write("gpu " if params.n_gpu_layers else "cpu ")
    return os._exit(134) if params.n_gpu_layers else real(params)
xllamacpp.Server = start
"""


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    done = subprocess.run(
        [*MAIN, "--model", TINY],
        env={**os.environ, "AMA_HOME": str(home)},
        cwd=home,
        input="exit",
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return home, done


@pytest.fixture(autouse=True)
def offline(first_run, isolated, groq, monkeypatch):
    monkeypatch.setenv("AMA_HOME", str(first_run[0]))
    monkeypatch.setenv("HF_ENDPOINT", groq.url)
    yield
    assert groq.requests == [], "the embedded model must never fall back to a hosted one"


def model_hosts():
    """A database's process is far smaller than any model's."""
    children = psutil.Process().children()
    return [
        p for p in children if p.status() != psutil.STATUS_ZOMBIE and p.memory_info().rss > 150e6
    ]


def test_the_first_run_says_what_it_fetches_and_keeps_only_the_model(first_run):
    home, done = first_run
    assert "SmolLM2-135M-Instruct" in done.stderr and "0.3 GB" in done.stderr
    kept = [path.name for path in (home / "models").rglob("*") if path.suffix != ".lock"]
    assert kept == ["SmolLM2-135M-Instruct.gguf"]


def test_the_converted_model_talks_sense():
    runtime = Runtime(choose_model(TINY, Settings()), Settings().folder("prompts"))
    question = [{"role": "user", "content": "What is the capital of France?"}]
    try:
        assert "Paris" in runtime.complete(question, opening=0, slot=0, start="", stop=["."]).text
    finally:
        runtime.close()


def test_the_cpu_takes_over_from_a_gpu_that_will_not_start(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(FAILING_GPU)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    question = [{"role": "user", "content": "What is the capital of France?"}]
    for no_gpu, tries in (("", "gpu cpu "), ("1", "cpu ")):
        monkeypatch.setenv("AMA_NO_GPU", no_gpu)
        with closing(Runtime(choose_model(TINY, Settings()), tmp_path)) as runtime:
            said = runtime.complete(question, opening=0, slot=0, start="", stop=["."])
        assert "Paris" in said.text and Path("tries").read_text() == tries
        Path("tries").unlink()


def with_random_adapter(choice, path):
    writer, rng = gguf.GGUFWriter(path, "llama"), np.random.default_rng(1)
    writer.add_type(gguf.GGUFType.ADAPTER)
    writer.add_string(gguf.Keys.Adapter.TYPE, "lora")
    for layer in range(30):
        for half, shape in (("a", (4, 576)), ("b", (576, 4))):
            weights = rng.normal(0, 0.3, shape).astype(np.float32)
            writer.add_tensor(f"blk.{layer}.attn_output.weight.lora_{half}", weights)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return replace(choice, known=replace(choice.known, adapter=path))


def test_an_adapter_acts_only_when_asked_and_its_saved_prompt_is_not_read_again(
    tmp_path, monkeypatch
):
    monkeypatch.setattr("agent_ama.models.embedded.runtime.MAX_REPLY_TOKENS", 10)
    choice = with_random_adapter(choose_model(TINY, Settings()), tmp_path / "adapter.gguf")
    (saved := tmp_path / "prompts").mkdir()
    messages = [
        {"role": "system", "content": "Answer in one short sentence. " * 10},
        {"role": "user", "content": "What is the capital of France?"},
    ]
    for is_first_run in (True, False):
        with closing(Runtime(choice, saved)) as runtime:
            for adapted in (True, False):
                options = {"opening": 1, "slot": 0, "start": "", "stop": ["."], "adapted": adapted}
                task = Task(partial(runtime.complete, messages, **options))
                steps = list(task.steps())  # The work waits until each has been taken.
                assert any("Learning" in step.text for step in steps) == is_first_run
                assert ("Paris" in task.result().text) != adapted
                assert task.result().cached_tokens > 60


def test_a_grammar_keeps_to_real_names_also_on_a_branch(tmp_path, monkeypatch):
    monkeypatch.setattr("agent_ama.models.embedded.runtime.MAX_REPLY_TOKENS", 12)
    columns = ["größe", "hive_weight", "hive_wax"]
    asked = [{"role": "user", "content": "What is the total quality of honey?"}]
    with closing(Runtime(choose_model(TINY, Settings()), tmp_path)) as runtime:

        def write(start):
            rules = grammar(["hives"], columns, start)
            options = {"opening": 0, "slot": 0, "stop": [], "adapted": True}
            return runtime.complete(asked, start=start, grammar=rules, **options)

        assert re.match("SELECT|OFFTOPIC|READONLY|MISSING: |ASK: ", write("").text)
        reply = write("SELECT SUM(hive_w")
    assert re.match(r"SELECT SUM\(hive_w(eight|ax)\b", reply.text)
    assert reply.forks and all(start.startswith("SELECT SUM(hive_w") for _, start in reply.forks)


def test_it_goes_through_the_loop_and_the_memory(shop):
    done = run("--db", shop, "--model", TINY, "--json", "--ask", "How many customers are there?",
               "--ask", "And how many orders?", timeout=600)  # fmt: skip
    first, second = json_lines(done)
    assert {first["status"], second["status"]} <= STATUSES
    assert first["sql"] and first["rows"], first
    assert first["model_calls"] and first["prompt_tokens"] > 500


def test_nobody_else_can_use_it_and_it_ends_with_the_chat(shop):
    with main.open_chat(shop, TINY) as chat:
        interrupted = chat.stream("List the products")
        next(
            event
            for event in interrupted
            if isinstance(event, Step) and event.text == "Reading the question"
        )
        interrupted.close()
        assert chat.ask("How many customers are there?").cause is None
        (host,) = model_hosts()
        if os.name == "posix":
            assert host.net_connections("inet") == []
            socket = next(c.laddr for c in host.net_connections("unix") if c.laddr)
            assert os.stat(os.path.dirname(socket)).st_mode & 0o077 == 0
            with httpx.Client(transport=httpx.HTTPTransport(uds=socket)) as stranger:
                assert (
                    stranger.post("http://localhost/completion", json={"prompt": "x"}).status_code
                    == 401
                )
    assert not host.is_running()


def test_a_damaged_saved_prompt_and_a_dead_server_are_recovered_from(shop):
    with main.open_chat(shop, TINY) as chat:
        chat.ask("How many customers are there?")
        for saved in Settings().folder("prompts").iterdir():
            saved.write_bytes(b"damaged")
        (host,) = model_hosts()
        host.kill()
        psutil.wait_procs([host])
        assert chat.ask("How many orders are there?").cause is None


def test_q4k_is_read_back_closely_by_the_gguf_package():
    weights = np.random.default_rng(1).normal(size=(8, 512)).astype(np.float32)
    weights[0], weights[1] = 0, np.abs(weights[1])
    restored = gguf.dequantize(quantise_q4k(weights), gguf.GGMLQuantizationType.Q4_K)
    assert np.sqrt(np.mean((restored - weights) ** 2)) < 0.08
    assert not restored[0].any()
