"""The guard only judges addresses, and the resolver is a fake: nothing here opens a connection."""

import socket

import pytest

from app.runs.address_guard import AddressRefused, HostNotFound, check_url

PUBLIC = "93.184.215.14"
SETTING = "COUNTBOARD_ALLOWED_ENDPOINT_HOSTS"


def check(url="https://api.example/v1", addresses=(PUBLIC,), allowed=(), **options):
    return check_url(url, allowed_hosts=frozenset(allowed), resolver=lambda host, port: addresses, **options)


@pytest.mark.parametrize("address", [PUBLIC, "2606:2800:21f::1", "64:ff9b::5db8:d70e"])
def test_a_public_host_passes_with_the_addresses_that_were_checked(address):
    assert check(addresses=[address, address]).addresses == (address,)


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "0.0.0.0", "10.0.0.5", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1"),
        *("224.0.0.1", "255.255.255.255", "::1", "::", "fe80::1", "fd00::1", "fec0::1", "ff0e::1"),
        *("::ffff:10.0.0.5", "::10.0.0.5", "64:ff9b::10.0.0.5", "2002:a00:5::1", "2001::1"),
    ],
)
def test_one_private_address_refuses_the_host(address):
    with pytest.raises(AddressRefused, match=SETTING):
        check(addresses=[PUBLIC, address])
    with pytest.raises(AddressRefused, match=SETTING):
        check(f"http://[{address}]/v1" if ":" in address else f"http://{address}/v1")


@pytest.mark.parametrize("host", ["2130706433", "0x7f.1", "127.1", "localhost"])
def test_a_host_is_judged_by_its_address_not_its_text(host):
    with pytest.raises(AddressRefused, match=SETTING):
        check(f"http://{host}/v1", ["127.0.0.1"])


@pytest.mark.parametrize(
    ("url", "entry"),
    [
        ("http://GPU-box:8000/v1", " gpu-Box"),
        ("http://gpu-box:8000/v1", "gpu-box:8000"),
        ("http://[::1]:8000/v1", "::1"),
        ("http://[::1]:8000/v1", "[::1]:8000"),
    ],
)
def test_a_listed_host_may_be_private(url, entry):
    assert check(url, ["::1"], [entry]).addresses == ("::1",)


@pytest.mark.parametrize(
    "url", ["http://gpu-box:6379", "http://gpu-box.example:8000", "http://a.gpu-box:8000"]
)
def test_a_listing_covers_no_other_host_or_port(url):
    with pytest.raises(AddressRefused, match=SETTING):
        check(url, ["10.0.0.5"], ["gpu-box:8000"])


def test_a_run_on_ones_own_machine_may_be_private():
    assert check("http://localhost:11434/v1", ["127.0.0.1"], allow_private=True).addresses == ("127.0.0.1",)


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("https://me:secret@api.example/v1", "credentials"),
        ("https://api.example/v1?key=secret", "query"),
        ("https://api.example/v1#secret", "fragment"),
        ("ftp://api.example/secret", "must start with"),
        ("api.example/secret", "must start with"),
        ("https:///secret", "no valid host"),
        ("https://api.example:99999/secret", "no valid host|malformed"),
        ("https://api.example:secret/", "malformed"),
        ("https://api.example/\0secret", "malformed"),
        ("https://xn--/secret", "malformed"),
    ],
)
def test_an_odd_url_is_refused_without_being_quoted(url, cause):
    with pytest.raises(AddressRefused, match=cause) as refusal:
        check(url, allow_private=True)
    assert "secret" not in str(refusal.value)


def test_an_unknown_host_is_named():
    def resolver(host, port):
        raise socket.gaierror

    with pytest.raises(HostNotFound, match=r"api\.example was not found"):
        check_url("https://api.example", allowed_hosts=frozenset(), resolver=resolver)
