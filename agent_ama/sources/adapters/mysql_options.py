"""The options in a MySQL address, in the spellings of the hosts that hand them out."""

import re
import ssl
from typing import Any

import certifi
import truststore

from agent_ama.errors import SourceError
from agent_ama.sources.address import Address

_TLS = "sslca sslmode ssl usessl requiressl sslaccept sslverifycert sslverifyidentity"
_FOR_OTHER_CLIENTS = """
allowpublickeyretrieval autoreconnect characterencoding charset connectionlimit connecttimeout
parsetime pooltimeout reconnect servertimezone useunicode
"""
_MODES = ("disabled", "preferred", "required", "verifyca", "verifyidentity")
_YES = ("1", "true", "yes")


def connection_options(address: Address) -> dict[str, Any]:
    """For PyMySQL."""
    known = {"unixsocket", *_TLS.split(), *_FOR_OTHER_CLIENTS.split()}
    if unknown := [name for name in address.options if _plain(name) not in known]:
        raise SourceError(
            f"A MySQL address takes ssl-mode, ssl-ca and unix_socket, not {unknown[0]}. Remove it."
        )
    options = {_plain(name): value for name, value in address.options.items()}
    mode = _mode({name: _plain(value) for name, value in options.items()})
    if mode not in _MODES:
        raise SourceError(
            "ssl-mode must be DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY."
        )
    return {
        "unix_socket": options.get("unixsocket"),
        "ssl_disabled": mode == "disabled",
        "ssl": None if mode in ("disabled", "preferred") else _context(mode, options.get("sslca")),
    }


def _plain(text: str) -> str:
    return re.sub(r"[\W_]", "", text).lower()


def _mode(options: dict[str, str]) -> str:
    """The strictest that any option asks for."""
    named = options.get("sslmode", "")
    named = {"require": "required", "verifyfull": "verifyidentity"}.get(named, named)
    switches = {options.get(name, "") for name in ("ssl", "usessl", "requiressl")}
    if (
        options.get("sslaccept") == "strict"
        or options.get("sslverifyidentity") in _YES
        or "rejectunauthorizedtrue" in switches
    ):
        return "verifyidentity"
    if options.get("sslca"):
        return "verifyca" if named == "verifyca" else "verifyidentity"
    if options.get("sslverifycert") in _YES and named != "verifyidentity":
        return "verifyca"
    wants_tls = switches - {"", "0", "false", "no"} or options.get("sslaccept")
    return named or ("required" if wants_tls else "preferred")


def _context(mode: str, authority: str | None) -> ssl.SSLContext:
    if mode != "required" and not authority:
        context: ssl.SSLContext = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(certifi.where())
        return context  # Any host can get a certificate from these, so its name must be checked.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        if authority:
            context.load_verify_locations(authority)
    except OSError:
        raise SourceError(f"{authority} is no file of PEM certificates. Correct ssl_ca.") from None
    # The authority that MySQL makes for itself signs that one server, and names no host.
    signers = [str(signer.get("subject")) for signer in context.get_ca_certs()]
    is_own = signers and all("_Auto_Generated_CA_Certificate" in name for name in signers)
    context.check_hostname = mode == "verifyidentity" and not is_own
    if mode == "required":
        context.verify_mode = ssl.CERT_NONE
    return context
