"""The way out of this computer: which proxy, and which certificates to trust."""

import ipaddress
import os
import ssl
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import certifi
import truststore

from agent_ama.errors import ServiceError

CERTIFICATE_SETTINGS = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE")


def client_options(url: str) -> dict[str, Any]:
    """For an httpx client that calls `url`. Left to itself, it fails on any proxy setting that it
    does not know, even one that does not apply, and ignores the system's certificates."""
    return {"proxy": proxy_for(url), "verify": trusted_certificates(), "trust_env": False}


def proxy_for(url: str) -> str | None:
    """What is meant for a server on this computer never goes through a proxy."""
    parts, proxies = urlsplit(url), getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    host = parts.netloc.rpartition("@")[2]
    if not proxy or _is_this_computer(parts.hostname or "") or proxy_bypass(host):
        return None
    scheme, _, place = proxy.rpartition("://")
    scheme = {"": "http", "socks": "socks5"}.get(scheme, scheme)  # GNOME writes socks://.
    with suppress(ValueError):
        address = urlsplit(proxy := f"{scheme}://{place}")
        if address.scheme in ("http", "https", "socks5", "socks5h") and address.port != 0:
            return proxy
    raise ServiceError(
        f"The proxy in {parts.scheme.upper()}_PROXY or ALL_PROXY cannot be used. Write it as "
        "http://HOST:PORT or socks5://HOST:PORT, with any / or # in a password as %2F or %23.",
        "connection",
    )


def proxy_name(proxy: str) -> str:
    """Without the user and password."""
    return proxy.partition("://")[2].rpartition("@")[2].rstrip("/")


def trusted_certificates() -> ssl.SSLContext:
    """The system's, where a company puts its own, and certifi's or those of a named file."""
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    setting = certificate_setting()
    try:
        context.load_verify_locations(os.environ[setting] if setting else certifi.where())
    except OSError:
        raise ServiceError(
            f"{setting} must name a file of certificates in PEM form. Correct it, or unset it.",
            "connection",
        ) from None
    return context


def certificate_setting() -> str | None:
    return next((name for name in CERTIFICATE_SETTINGS if os.environ.get(name)), None)


def _is_this_computer(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified
