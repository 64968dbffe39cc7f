"""Get a model's GGUF file onto this computer, once. A file under its final name is always whole."""

import json
import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import httpx
from filelock import FileLock, Timeout

from agent_ama.errors import ModelError
from agent_ama.events import Step
from agent_ama.models.catalogue import GB, KnownModel
from agent_ama.models.choice import EmbeddedChoice
from agent_ama.models.embedded.download import Hub, HubFile
from agent_ama.models.embedded.server import check_that_it_can_run
from agent_ama.settings import Settings
from agent_ama.support.tasks import report

_SPARE_BYTES = 100_000_000


def install(choice: EmbeddedChoice, settings: Settings) -> None:
    if choice.path.exists():
        return
    check_that_it_can_run()
    scratch = choice.path.with_suffix(".download")
    lock = FileLock(settings.folder("models") / f"{choice.path.stem}.lock", mode=0o600)
    try:
        while not lock.is_locked:
            with suppress(Timeout):
                lock.acquire(timeout=0.2)
            if not lock.is_locked:
                report(Step("Waiting for another Agent-AMA that is fetching this model"))
        if not choice.path.exists():
            scratch.mkdir(mode=0o700, exist_ok=True)
            hub = hub_of(settings)
            with hub.client:
                made = _obtain(choice, hub, scratch)
            with made.open("rb+") as stream:
                os.fsync(stream.fileno())
            made.chmod(0o600)
            made.replace(choice.path)
        shutil.rmtree(scratch, ignore_errors=True)
    except httpx.HTTPError as error:
        raise ModelError(
            f"Could not download {choice.name} ({_cause(error)}). Check your internet connection "
            "and start again; the download carries on from where it stopped."
        ) from error
    except OSError as error:
        raise ModelError(
            f"Could not save {choice.name} in {scratch.parent} ({error.strerror or error}). "
            "Free some space, or set AMA_HOME to another folder."
        ) from error
    finally:
        lock.release()


def hub_of(settings: Settings) -> Hub:
    if mirror := settings.get("HF_ENDPOINT"):  # A token that was set elsewhere is not for it.
        return Hub(mirror, settings.beside("HF_ENDPOINT", "HF_TOKEN"))
    return Hub("https://huggingface.co", settings.get("HF_TOKEN"))


def _cause(error: httpx.HTTPError) -> str:
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        return "this computer does not trust the hub's certificate"
    if isinstance(error, httpx.HTTPStatusError):
        return f"the hub answered {error.response.status_code}"
    return "the hub could not be reached"


def _obtain(choice: EmbeddedChoice, hub: Hub, scratch: Path) -> Path:
    report(Step(f"Looking for {choice.name}"))
    if ready := _ready_file(choice, hub):
        _download(choice.name, [ready], hub, scratch, bytes_to_make=0)
        return scratch / ready.name
    if not choice.known:
        raise ModelError(
            f"There is no file {choice.hub_path}, here or on the hub. Check the name after local:. "
            "If its repository is gated or private, set HF_TOKEN to a token that may read it."
        )
    return _convert_checkpoint(choice.known, hub, scratch)


def _ready_file(choice: EmbeddedChoice, hub: Hub) -> HubFile | None:
    """A known model's file is held to its own hash, whatever the hub says of it."""
    if not choice.hub_path:
        return None
    owner, repository, name = choice.hub_path.split("/", 2)
    if not (known := choice.known):
        return hub.find(f"{owner}/{repository}", "main", name)
    found = hub.find(f"{owner}/{repository}", known.ready_revision, name)
    if not found or found.sha256 not in ("", known.ready_sha256):
        return None
    return replace(found, etag=known.ready_sha256)


def _convert_checkpoint(model: KnownModel, hub: Hub, scratch: Path) -> Path:
    from agent_ama.models.embedded.convert import convert  # numpy is slow to import.

    draft = scratch / "converted.part"
    draft.unlink(missing_ok=True)
    fetch_checkpoint(model, hub, scratch, bytes_to_make=model.model_bytes)
    text = f"Converting {model.name}"
    convert(scratch, draft, model.quantisation, lambda done, total: report(Step(text, done, total)))
    return draft


def fetch_checkpoint(model: KnownModel, hub: Hub, folder: Path, bytes_to_make: int) -> None:
    served = (one for one in model.revisions if hub.find(model.checkpoint, one, "config.json"))
    find = partial(hub.find, model.checkpoint, next(served, model.revisions[0]))
    shards = ["model.safetensors"]
    if index := find("model.safetensors.index.json"):
        weight_map = json.loads(hub.fetch(index, folder, lambda _: None).read_bytes())
        shards = sorted(set(weight_map["weight_map"].values()))
    names = ["config.json", "tokenizer.json", *shards]
    files = [file for name in names if (file := find(name))]
    if len(files) < len(names):
        raise ModelError(
            f"This network does not serve {model.checkpoint}. Try another network, "
            "set GROQ_API_KEY, or pass --model local:FILE.gguf."
        )
    _download(model.name, files, hub, folder, bytes_to_make)


def _download(
    name: str, files: Sequence[HubFile], hub: Hub, folder: Path, bytes_to_make: int
) -> None:
    total = sum(file.size for file in files)
    needed = total - sum(file.bytes_held(folder) for file in files) + bytes_to_make + _SPARE_BYTES
    free = shutil.disk_usage(folder).free
    if free < needed:
        raise ModelError(
            f"{name} needs {needed / GB:.1f} GB of free disk space and {folder.parent} has "
            f"{free / GB:.1f} GB. Free some space, or set AMA_HOME to a folder on a larger disk."
        )

    def show(earlier_files: int, this_file: int) -> None:
        report(Step(f"Downloading {name}", earlier_files + this_file, total, in_bytes=True))

    for position, file in enumerate(files):
        hub.fetch(file, folder, partial(show, sum(done.size for done in files[:position])))
