"""Company proxies and certificates, all on loopback. Only the proxies know the service's name."""

import os
import select
import socket
import socketserver
import ssl
import threading
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from groq_mock import GroqMock, query

import main

NAME = "model.test"
ANSWER = query("SELECT COUNT(*) AS n FROM Customers", answer="{n}.")
SPECS = ["groq", "openai:m"]


def self_signed(path, name):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    certificate = (
        x509.CertificateBuilder(
            subject, subject, key.public_key(), 1, now - timedelta(1), now + timedelta(1)
        )
        .add_extension(x509.SubjectAlternativeName([x509.DNSName(name)]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(certificate.public_bytes(pem) + secret)
    return str(path)


class Tunnel(socketserver.BaseRequestHandler):
    """HTTP's CONNECT or SOCKS 5, to the mock whatever is asked for."""

    def handle(self):
        client, proxy = self.request, self.server
        proxy.heard.append(opening := client.recv(4096))
        if opening.startswith(b"\x05"):
            client.sendall(b"\x05\x00")
            client.recv(4096)
            client.sendall(b"\x05\x00\x00\x01" + bytes(6))
        elif proxy.login not in opening:
            client.sendall(b"HTTP/1.1 407 Proxy Authentication Required\r\n\r\n")
            return
        else:
            client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        with socket.create_connection(proxy.service.server_address) as far, suppress(OSError):
            while data := (ready := select.select([client, far], [], [])[0][0]).recv(65536):
                (far if ready is client else client).sendall(data)


@pytest.fixture
def proxy(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.upper().endswith("_PROXY") or name.startswith(("SSL_CERT", "REQUESTS_CA")):
            monkeypatch.delenv(name)
    service, context = GroqMock(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate := self_signed(tmp_path / "company.pem", NAME))
    service.socket = context.wrap_socket(service.socket, server_side=True)
    service.script(ANSWER)
    for name in ("GROQ_API_BASE", "OPENAI_BASE_URL", "OLLAMA_HOST"):
        monkeypatch.setenv(name, f"https://{NAME}")
    for name in ("GROQ_API_KEY", "OPENAI_API_KEY"):
        monkeypatch.setenv(name, service.key)
    with service, socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tunnel) as made:
        made.daemon_threads, made.heard, made.login = True, [], b""
        made.service, made.certificate = service, certificate
        made.place = f"127.0.0.1:{made.server_address[1]}"
        monkeypatch.setenv("ALL_PROXY", made.place)
        threading.Thread(target=made.serve_forever, args=(0.01,), daemon=True).start()
        yield made
        made.shutdown()


def ask(shop, spec):
    with main.open_chat(shop, spec) as chat:
        return chat.ask("How many customers?").text


@pytest.mark.parametrize("spec", SPECS)
@pytest.mark.parametrize(
    ("setting", "scheme", "trust"),
    [
        ("HTTPS_PROXY", "http", "SSL_CERT_FILE"),
        ("ALL_PROXY", "socks5", "REQUESTS_CA_BUNDLE"),
        ("ALL_PROXY", "socks", "SSL_CERT_FILE"),
    ],
)
def test_it_answers_through_a_proxy(proxy, shop, monkeypatch, spec, setting, scheme, trust):
    monkeypatch.setenv(setting, f"{scheme}://{proxy.place}")
    monkeypatch.setenv(trust, proxy.certificate)
    assert ask(shop, spec) == "4." and len(proxy.heard) == 1


@pytest.mark.parametrize("spec", [*SPECS, "ollama:m"])
def test_an_untrusted_certificate_is_named_and_nothing_is_sent(proxy, shop, spec):
    assert f"does not trust the certificate of {NAME}" in ask(shop, spec)
    assert not proxy.service.requests


@pytest.mark.parametrize("spec", SPECS)
def test_a_proxy_that_wants_a_login(proxy, shop, monkeypatch, spec):
    proxy.login = b"YW5uOnN3b3JkZmlzaA=="
    monkeypatch.setenv("SSL_CERT_FILE", proxy.certificate)
    monkeypatch.setenv("HTTPS_PROXY", f"http://ann:mackerel@{proxy.place}")
    refused = ask(shop, spec)
    assert f"the proxy {proxy.place}. It wants a login" in refused and "mackerel" not in refused
    monkeypatch.setenv("HTTPS_PROXY", f"http://ann:swordfish@{proxy.place}")
    assert ask(shop, spec) == "4."


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("HTTPS_PROXY", "socks4://127.0.0.1:1"),
        ("HTTPS_PROXY", "http://ann:sword/fish@127.0.0.1:1"),
        ("SSL_CERT_FILE", "gone.pem"),
    ],
)
def test_a_bad_setting_is_named(proxy, shop, monkeypatch, setting, value):
    monkeypatch.setenv(setting, value)
    said = ask(shop, "groq")
    assert setting in said and "fish" not in said


def test_what_is_meant_for_this_computer_skips_the_proxy(proxy, groq, shop):
    groq.script(ANSWER)
    assert ask(shop, "groq") == "4." and not proxy.heard
