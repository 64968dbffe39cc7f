"""Fetching a model, from a loopback hub that misbehaves."""

import hashlib
import random
import re
import shutil
from dataclasses import replace
from types import SimpleNamespace

import gguf
import pytest
from groq_mock import Loopback, QuietHandler

from agent_ama.errors import ModelError, ModelLoadError
from agent_ama.models.catalogue import DEFAULT_MODEL, KNOWN_MODELS
from agent_ama.models.choice import choose_model
from agent_ama.models.embedded import download
from agent_ama.models.embedded.install import install
from agent_ama.settings import Settings
from agent_ama.support.tasks import Task

MODEL = random.Random(1).randbytes(3_500_000)


class HubHandler(QuietHandler):
    def do_HEAD(self):
        etag = self.server.etag
        status = 200 if self.path.endswith(".gguf") and self.server.serves else 403
        self.server.asked.append((self.path, token := self.headers.get("authorization")))
        if self.server.token and token != f"Bearer {self.server.token}":
            status = 401
        self.reply(status, b"", {"content-length": len(MODEL), "etag": f'"{etag}"'})

    def do_GET(self):
        hub = self.server
        start = int(self.headers.get("range", "bytes=0-")[6:-1]) if hub.resumes else 0
        hub.starts.append(start)
        rest = hub.body[start:]
        self.reply(206 if start else 200, rest[: hub.drops_after], {"content-length": len(rest)})


@pytest.fixture
def hub(monkeypatch):
    with Loopback(HubHandler) as hub:
        hub.serves, hub.resumes, hub.body, hub.drops_after, hub.starts = True, True, MODEL, None, []
        hub.asked, hub.token, hub.etag = [], None, hashlib.sha256(MODEL).hexdigest()
        pinned = replace(DEFAULT_MODEL, ready_sha256=hub.etag)
        monkeypatch.setitem(KNOWN_MODELS, pinned.name.lower(), pinned)
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        yield hub


def fetch(spec="local"):
    choice = choose_model(spec, Settings())
    task = Task(lambda: install(choice, Settings()))
    steps = list(task.steps())
    task.result()
    return choice.path, steps


def models():
    return list(Settings().home.glob("models/*.gguf"))


@pytest.mark.parametrize("spec", ["local", "local:owner/repo/file.gguf"])
def test_a_ready_file_is_taken_once_with_progress(hub, spec):
    path, steps = fetch(spec)
    assert path.read_bytes() == MODEL
    assert steps[-1].done == steps[-1].total == len(MODEL)
    assert fetch(spec)[1] == [] and hub.starts == [0]


@pytest.mark.parametrize("resumes", [True, False])
def test_a_broken_download_is_never_used_and_carries_on(hub, monkeypatch, resumes):
    monkeypatch.setattr(download, "ATTEMPTS", 1)
    hub.drops_after = 2_500_000
    with pytest.raises(ModelError, match="carries on"):
        fetch()
    assert models() == []
    hub.drops_after, hub.resumes = None, resumes
    assert fetch()[0].read_bytes() == MODEL
    assert (hub.starts[-1] > 0) == resumes


@pytest.mark.parametrize("sends_a_hash", [True, False])
def test_a_damaged_download_is_thrown_away(hub, sends_a_hash):
    hub.body, hub.etag = MODEL[::-1], hub.etag if sends_a_hash else "version-1"
    with pytest.raises(ModelError, match="damaged"):
        fetch()
    hub.body = MODEL
    assert fetch()[0].read_bytes() == MODEL


def test_another_file_under_the_ready_ones_name_gives_way_to_the_checkpoint(hub):
    hub.etag = hashlib.sha256(b"another").hexdigest()
    with pytest.raises(ModelError, match="does not serve HuggingFaceTB"):
        fetch()
    asked = " ".join(path for path, _ in hub.asked)
    assert hub.starts == [] and all(revision in asked for revision in DEFAULT_MODEL.revisions)


def test_disk_space_is_checked_first(hub, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    with pytest.raises(ModelError, match="free disk space"):
        fetch()
    assert hub.starts == []


def test_a_hub_that_serves_nothing_says_what_else_to_do(hub):
    hub.serves = False
    with pytest.raises(ModelError, match="set GROQ_API_KEY"):
        fetch()


def test_the_default_model_is_a_fixed_revision_and_needs_no_token(hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_expired")
    fetch()
    ((path, token),) = hub.asked
    assert re.search("/resolve/[0-9a-f]{40}/", path) and token is None


def test_a_gated_file_is_fetched_with_the_token(hub, monkeypatch):
    hub.token = "hf_secret"
    monkeypatch.delenv("HF_TOKEN", raising=False)
    with pytest.raises(ModelError, match="set HF_TOKEN"):
        fetch("local:owner/repo/file.gguf")
    monkeypatch.setenv("HF_TOKEN", hub.token)
    assert fetch("local:owner/repo/file.gguf")[0].read_bytes() == MODEL


def test_a_token_is_not_sent_to_a_mirror_that_another_place_names(hub, monkeypatch, tmp_path):
    hub.token = "hf_secret"
    monkeypatch.setenv("HF_TOKEN", hub.token)
    monkeypatch.delenv("HF_ENDPOINT")
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".env").write_text(f"HF_ENDPOINT={hub.url}")
    with pytest.raises(ModelError, match="There is no file"):
        fetch("local:owner/repo/file.gguf")
    assert [token for _, token in hub.asked] == [None]


@pytest.mark.parametrize(
    ("on_import", "advice"),
    [
        (
            "raise ImportError('libgomp.so.1: cannot open shared object file')",
            "libgomp.so.1.*Install",
        ),
        ("raise ModuleNotFoundError('No such module', name='xllamacpp')", "the package xllamacpp"),
        ("import os; os._exit(132)", "stopped as it started"),
    ],
)
def test_nothing_is_fetched_if_the_runtime_cannot_run(
    hub, monkeypatch, tmp_path, on_import, advice
):
    (tmp_path / "xllamacpp.py").write_text(on_import)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(ModelLoadError, match=advice):
        fetch()
    assert hub.asked == []


def test_the_default_model_has_the_adapter_that_ships():
    adapter = choose_model("local", Settings()).known.adapter
    assert gguf.GGUFReader(adapter).fields["adapter.type"].contents() == "lora"
    assert adapter.stat().st_size < 25_000_000
