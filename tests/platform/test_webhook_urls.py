"""The filter as a pure function: nothing here opens a socket or looks a name up."""

from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bothways.errors import Invalid
from bothways.services.webhook_urls import check_url, is_allowed

NOT_PUBLIC = """
0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 169.254.1.1 172.16.0.1 192.0.0.9 192.168.1.1 198.18.0.1
224.0.0.1 240.0.0.1 255.255.255.255 168.63.129.16 :: ::1 fc00::1 fe80::1 fec0::1 ff0e::1
::10.0.0.1 ::ffff:10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:a00:1:: 2001::1
"""


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_address_that_is_not_public_is_refused(address):
    assert not is_allowed(ip_address(address), [])


@pytest.mark.parametrize("address", ["93.184.215.14", "172.32.0.1", "2606:2800:21f:cb07::1"])
def test_public_address_is_allowed(address):
    assert is_allowed(ip_address(address), [])


@given(st.ip_addresses(v=4))
def test_ipv4_address_gets_one_answer_however_ipv6_carries_it(address: IPv4Address):
    carriers = (f"::ffff:{address}", f"64:ff9b::{address}", 0x2002 << 112 | int(address) << 80)
    assert {is_allowed(IPv6Address(each), []) for each in carriers} == {is_allowed(address, [])}


def test_operator_allows_the_named_network_and_no_more():
    networks = [ip_network("10.2.0.0/16")]
    assert is_allowed(ip_address("10.2.9.9"), networks)
    assert not is_allowed(ip_address("10.3.0.1"), networks)
    check_url("http://10.2.9.9:8080/hook", networks)


@pytest.mark.parametrize(
    "host",
    [
        "localhost",
        "LocalHost.",
        "a.localhost",
        "127.1",
        "0x7f000001",
        "2130706433",
        "[::1]",
        "10.0.0.1",
    ],
)
def test_url_that_spells_a_private_address_is_refused(host):
    with pytest.raises(Invalid, match="BOTHWAYS_WEBHOOK_NETWORKS"):
        check_url(f"https://{host}/hook", [])


@pytest.mark.parametrize(
    "url",
    [
        "",
        "example.com/hook",
        "ftp://example.com/",
        "https:///hook",
        "https://example.com:99999/",
        "https://example.com/a b",
        "https://example.com/\r\nx:y",
        "https://example.com/\0",
        "https://[::1/",
        "https://a..b/",
        "https://me:secret@example.com/",
    ],
)
def test_malformed_url_is_refused(url):
    with pytest.raises(Invalid, match='"webhook"'):
        check_url(url, [])


@given(st.text())
def test_any_text_is_either_taken_or_refused_as_invalid(text):
    try:
        check_url(f"https://{text}", [])
    except Invalid as refusal:
        assert str(refusal).startswith('"webhook"')
