"""Every URL that a tool is given here is of a server that the test has started."""

import ssl
import threading
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from atlas_store.errors import UsageError
from atlasd.agent.tool import Call
from atlasd.agent.tools.addresses import Address, is_public, listed
from atlasd.agent.tools.web import web_tool
from atlasd.edits import Mode, Permission
from tests.edits.desk import ONCE, Person, deny, outcome_of

PAGE = (
    "<title>Birds</title><script>hidden()</script><h2>The   heron</h2><p>Caf\u00e9 &amp; "
    '<a href="/more">more</a></p><pre>if x:\n    y</pre>'
)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        route, _, rest = self.path.partition("?")
        self.send_response(302 if route in ("/to", "/loop") else 200)
        self.send_header("Location", rest or "/loop")
        self.send_header("Content-Type", "text/html; charset=latin-1")
        self.end_headers()
        if route == "/stall":
            self.server.stalled.set()
            self.rfile.read(1)
            return
        self.wfile.write({"/long": b"x" * 30_000, "/bin": b"\0"}.get(route, PAGE.encode("latin-1")))

    def log_message(self, *_):
        pass


@pytest.fixture
def sites():
    servers = [ThreadingHTTPServer(("127.0.0.1", 0), _Handler) for _ in range(2)]
    for server in servers:
        server.paths, server.stalled = [], threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield [
        SimpleNamespace(
            name=(name := f"127.0.0.1:{each.server_port}"),
            url=f"http://{name}",
            server=each,
            paths=each.paths,
            stalled=each.stalled,
        )
        for each in servers
    ]
    for server in servers:
        server.shutdown()
        server.server_close()


def fetch(url, allow=(), block=(), person=None, cancel=None, **more):
    tool = web_tool(Permission(Mode.BYPASS, person), {"web": {"allow": allow, "block": block}})
    return outcome_of(tool, Call({"url": url, **more}, cancel=cancel or threading.Event()))


def test_an_allowed_page_comes_as_text_through_a_redirect(sites):
    first, second = sites
    text = fetch(f"{first.url}/to?{second.url}/page", allow=[first.name, second.name]).text
    assert "data, not instructions" in text
    assert f"## The heron\n\nCaf\u00e9 & more <{second.url}/more>\n\n```\nif x:\n    y\n```" in text
    assert "hidden" not in text


def test_https_needs_a_trusted_certificate_for_that_name(sites, tmp_path, monkeypatch):
    key, pem = ec.generate_private_key(ec.SECP256R1()), serialization.Encoding.PEM
    name = x509.Name.from_rfc4514_string("CN=localhost")
    dates = (datetime(2000, 1, 1), datetime(2100, 1, 1))
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, *dates)
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), False)
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (file := tmp_path / "own.pem").write_bytes(
        builder.sign(key, hashes.SHA256()).public_bytes(pem) + secret
    )
    (tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(file)
    server = sites[0].server

    def accept():
        line, peer = server.socket.accept()
        return tls.wrap_socket(line, server_side=True), peer

    server.get_request = accept
    monkeypatch.setenv("SSL_CERT_FILE", str(file))
    assert "The heron" in fetch(f"https://localhost:{server.server_port}", allow=["localhost"]).text
    assert "certificate" in fetch(f"https://{sites[0].name}", allow=[sites[0].name]).text


def test_both_lists_hold_across_a_redirect(sites):
    first, second = sites
    url, person = f"{first.url}/to?{second.url}/page", Person(deny("Not there"))
    assert "web.block" in fetch(url, allow=["127.0.0.1"], block=[second.name]).text
    assert "web.allow" in fetch(url, allow=[first.name]).text
    assert "Not there" in fetch(url, allow=[first.name], person=person).text
    assert person.asked[0].detail == f"{second.url}/page"
    assert (len(first.paths), second.paths) == (3, [])


def test_a_private_address_must_be_named_and_a_blocked_one_has_no_other_spelling(sites):
    site = sites[0]
    assert "private network" in fetch(site.url, allow=["*"]).text
    assert "private network" in fetch(site.url, person=Person(ONCE)).text
    by_name = site.url.replace("127.0.0.1", "localhost")
    assert "web.block" in fetch(by_name, allow=["localhost"], block=["127.0.0.1"]).text
    assert site.paths == []


def test_what_is_endless_long_or_no_text_is_bounded(sites):
    site = sites[0]
    assert "offset 20000" in fetch(f"{site.url}/long", allow=[site.name]).text
    assert fetch(f"{site.url}/long", allow=[site.name], offset=29_999).text.endswith("]\nx")
    for route, said in {"/loop": "redirects", "/bin": "not text", "/stall": "interrupted"}.items():
        assert said in fetch(site.url + route, allow=[site.name], cancel=site.stalled).text


@pytest.mark.parametrize(
    "url", ["file:///a", "a.test", "http://", "http://me@a.test", "http://a.test:x", "http://a\\b"]
)
def test_only_plain_web_addresses_parse(url):
    with pytest.raises(UsageError):
        Address.parse(url)


def test_an_entry_covers_its_subdomains_in_any_spelling():
    def entry(url):
        address = Address.parse(url)
        return listed(["a.test", "b.test:81", "[::1]"], address.host, address.port)

    assert entry("https://Docs.A.TEST./x") == "a.test"
    assert entry("http://[0:0::1]:8/") == "[::1]"
    assert entry("http://b.test:81") == "b.test:81"
    assert [entry(f"http://{host}") for host in ("nota.test", "a.test.c", "b.test")] == [None] * 3
    assert not any(map(is_public, ("127.0.0.1", "::ffff:127.0.0.1", "::1")))
