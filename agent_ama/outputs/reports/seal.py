"""A report carries a digest of its own content, so that a later run can tell if it was edited."""

import re
import zipfile
import zlib
from hashlib import sha256
from pathlib import Path
from typing import Literal

from agent_ama.errors import AmaError
from agent_ama.outputs.reports import unsealed

Condition = Literal["untouched", "edited", "foreign"]
_PAGES = (".html", ".htm")
_PROPERTIES, _END_OF_PROPERTIES = "docProps/core.xml", b"</cp:coreProperties>"
_SEAL_OF_A_PAGE = b"<!-- Agent-AMA %s -->\n"
_SEAL_OF_A_PACKAGE = b"<dc:identifier>Agent-AMA %s</dc:identifier>"
_DIGEST = b"([0-9a-f]{64})"


def seal(path: Path, suffix: str) -> None:
    if suffix in _PAGES:
        page = path.read_bytes()
        path.write_bytes(page + _SEAL_OF_A_PAGE % _digest({"": page}))
        return
    with zipfile.ZipFile(path) as package:
        parts = _parts(package)
    mark = _SEAL_OF_A_PACKAGE % _digest(parts)
    parts[_PROPERTIES] = parts[_PROPERTIES].replace(_END_OF_PROPERTIES, mark + _END_OF_PROPERTIES)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as package:
        for name, content in parts.items():
            package.writestr(name, content)


def check_untouched(path: Path) -> None:
    """Raises unless it is empty, or a report of ours that nobody has changed."""
    condition = condition_of(path) if path.stat().st_size else "untouched"
    if condition == "foreign":
        raise AmaError(
            f"{path} is not a report that Agent-AMA wrote, and such a file is never replaced. "
            "Choose another name, or move it away."
        )
    if condition == "edited":
        raise AmaError(
            f"{path} seems to have been edited since Agent-AMA wrote it, and was left as it is. "
            "Rename it to keep the edits, or delete it, or choose another name."
        )


def condition_of(path: Path) -> Condition:
    """A `foreign` file shows no sign of being a report of ours."""
    if path.suffix.lower() in _PAGES:
        return _condition_of_a_page(path)
    try:
        with zipfile.ZipFile(path) as package:
            return _condition_of_a_package(package)
    except (KeyError, RuntimeError, EOFError, zipfile.BadZipFile, zlib.error):
        return "foreign"


def _condition_of_a_page(path: Path) -> Condition:
    page = path.read_bytes()
    if _is_intact({"": page}, "", _SEAL_OF_A_PAGE) or unsealed.is_an_untouched_page(path):
        return "untouched"
    return "edited" if b"<dt>Written</dt>" in page else "foreign"


def _condition_of_a_package(package: zipfile.ZipFile) -> Condition:
    properties = package.read(_PROPERTIES)
    if b">Agent-AMA</dc:creator>" not in properties:
        return "foreign"
    is_intact = _is_intact(_parts(package), _PROPERTIES, _SEAL_OF_A_PACKAGE)
    is_untouched = is_intact or unsealed.is_an_untouched_package(properties, package.infolist())
    return "untouched" if is_untouched else "edited"


def _is_intact(parts: dict[str, bytes], sealed_part: str, form: bytes) -> bool:
    found = re.search(form % _DIGEST, parts[sealed_part])
    if not found:
        return False
    return found[1] == _digest(parts | {sealed_part: parts[sealed_part].replace(found[0], b"", 1)})


def _parts(package: zipfile.ZipFile) -> dict[str, bytes]:
    return {name: package.read(name) for name in package.namelist()}


def _digest(parts: dict[str, bytes]) -> bytes:
    listing = [(name, sha256(content).hexdigest()) for name, content in sorted(parts.items())]
    return sha256(ascii(listing).encode()).hexdigest().encode()
