import shutil
import socket
import ssl
import subprocess
from ipaddress import ip_network

import pytest

from bothways_workers import webhook_post
from tests.platform.receiver import Receiver

LOOPBACK = [ip_network("127.0.0.1")]


def post(url, networks=LOOPBACK):
    return webhook_post.post(
        url=url, message_id="msg_1", payload=b"{}", secret="whsec_c2VjcmV0", networks=networks
    )


def test_name_of_a_private_address_gets_no_connection(receiver):
    attempt = post(receiver.url("/ok", host="localhost"), networks=[])
    assert "BOTHWAYS_WEBHOOK_NETWORKS" in attempt.error
    assert not receiver.received


def test_name_is_looked_up_once_and_still_sent_as_the_host(receiver, monkeypatch):
    asked, look_up = [], socket.getaddrinfo

    def to_loopback(host, *arguments, **options):
        asked.append(host)
        return look_up("127.0.0.1", *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", to_loopback)
    assert post(receiver.url("/ok?token=1", host="hooks.test")).error is None
    assert asked == [b"hooks.test"]
    (message,) = receiver.received["/ok?token=1"]
    assert message.headers["host"] == f"hooks.test:{receiver.server_port}"


@pytest.mark.parametrize("status", [302, 307])
def test_redirect_is_not_followed(receiver, status):
    attempt = post(receiver.url(f"/{status}"))
    assert attempt.http_status == status
    assert "Redirects" in attempt.error
    assert list(receiver.received) == [f"/{status}"]


def test_proxy_in_the_environment_is_not_used(receiver, monkeypatch):
    with Receiver() as proxy:
        for name in ("http_proxy", "HTTP_PROXY", "all_proxy"):
            monkeypatch.setenv(name, proxy.url(""))
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        assert post(receiver.url("/ok")).error is None
        assert not proxy.received


def test_silent_receiver_is_given_up(receiver, monkeypatch):
    monkeypatch.setattr(webhook_post, "TIMEOUT_SECONDS", 0.1)
    assert "in time" in post(receiver.url("/slow")).error


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_certificate_must_be_for_the_name_in_the_url(tmp_path, monkeypatch):
    pem = tmp_path / "localhost.pem"
    make = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=x -addext"
    files = ["subjectAltName=DNS:localhost", "-keyout", pem, "-out", pem]
    subprocess.run([*make.split(), *files], check=True, capture_output=True)
    serving = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    serving.load_cert_chain(pem)

    with Receiver(tls=serving) as receiver:
        by_name = receiver.url("/ok", host="localhost", scheme="https")
        assert "certificate" in post(by_name).error
        trusting = ssl.create_default_context(cafile=pem)
        monkeypatch.setattr(webhook_post, "_certificates", lambda: trusting)
        assert "certificate" in post(receiver.url("/ok", scheme="https")).error
        assert post(by_name).error is None
