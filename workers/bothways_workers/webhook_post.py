"""One signed POST, to an address that was checked and to no other."""

import asyncio
import socket
import ssl
import time
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from ipaddress import ip_address

import httpx2
from standardwebhooks.webhooks import Webhook

from bothways.schemas.teams import DeliveryAttempt
from bothways.services.webhook_urls import HOW_TO_ALLOW, Networks, is_allowed

TIMEOUT_SECONDS = 15.0
CONNECT_SECONDS = 5.0


class _NotPublic(Exception):
    pass


def post(
    *, url: str, message_id: str, payload: bytes, secret: str, networks: Networks
) -> DeliveryAttempt:
    now, started = datetime.now(UTC), time.monotonic()
    headers = {
        "content-type": "application/json",
        "user-agent": "bothways",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(secret).sign(message_id, now, payload),
    }
    status = None
    try:
        target = httpx2.URL(url)
        status = asyncio.run(_post(target, _allowed_addresses(target, networks), headers, payload))
        error = _fault_of_status(status)
    except (_NotPublic, OSError, ValueError, httpx2.HTTPError, httpx2.InvalidURL) as cause:
        error = _fault_of_error(cause)
    seconds = round(time.monotonic() - started, 3)
    return DeliveryAttempt(started_at=now, seconds=seconds, http_status=status, error=error)


def _allowed_addresses(url: httpx2.URL, networks: Networks) -> list[str]:
    found = socket.getaddrinfo(url.raw_host, None, type=socket.SOCK_STREAM)
    addresses = dict.fromkeys(str(entry[4][0]) for entry in found)
    allowed = [address for address in addresses if is_allowed(ip_address(address), networks)]
    if not allowed:
        raise _NotPublic
    return allowed


async def _post(
    url: httpx2.URL, addresses: list[str], headers: dict[str, str], payload: bytes
) -> int:
    client = httpx2.AsyncClient(
        verify=_certificates(),
        trust_env=False,
        follow_redirects=False,
        timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
    )

    async def post_to(address: str) -> int:
        # The name is not looked up again, but the certificate must still be for the name.
        async with client.stream(
            "POST",
            url.copy_with(host=address),
            content=payload,
            headers={**headers, "host": url.netloc.decode()},
            extensions={"sni_hostname": url.raw_host.decode()},
        ) as response:
            return response.status_code

    # One deadline for it all, which a receiver can't stretch by answering a byte at a time.
    async with client, asyncio.timeout(TIMEOUT_SECONDS):
        for address in addresses[:-1]:
            with suppress(httpx2.ConnectError, httpx2.ConnectTimeout):
                return await post_to(address)
        return await post_to(addresses[-1])


@cache
def _certificates() -> ssl.SSLContext:
    return ssl.create_default_context()


def _fault_of_status(status: int) -> str | None:
    if 200 <= status < 300:
        return None
    advice = " Redirects are not followed: give the final URL." if 300 <= status < 400 else ""
    return f"The receiver answered {status}.{advice}"


def _fault_of_error(error: Exception) -> str:
    """In our own words: a library's message may quote what the other end sent."""
    if isinstance(error, _NotPublic):
        return f"The host has no public address. {HOW_TO_ALLOW}"
    if isinstance(error, socket.gaierror):
        return "The host's name was not found."
    if isinstance(error, TimeoutError | httpx2.TimeoutException):
        return "The receiver did not answer in time."
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        return "The receiver's certificate is not trusted for its name."
    if isinstance(error, httpx2.ConnectError):
        return "No connection could be made."
    return f"No valid HTTP answer came ({type(error).__name__})."
