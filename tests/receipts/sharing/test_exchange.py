import json
from contextlib import contextmanager

import pytest
from hypothesis import given
from hypothesis import strategies as st

from atlas_miners.provenance.sessions import Turn, note_turns
from atlas_receipts.envelope import Envelope
from atlas_receipts.keyring import known_keys, revoke_key, trust_key
from atlas_receipts.keys import SigningKey, own_key
from atlas_receipts.sharing import exchange
from atlas_receipts.sharing.bundles import BadBundleError, Row, open_bundle, sign_bundles
from atlas_receipts.sharing.channel import REF, Channel
from atlas_store.errors import GitError, UsageError
from atlas_store.ledger import open_ledger
from atlas_store.progress import silent
from tests.builder import Repository
from tests.outside_agent import Agent, agent_lines, function
from tests.team import SHOP, Team, add_origin, record_of


class Member:
    """A clone with an Atlas home, and so a key, of its own."""

    def __init__(self, repository, monkeypatch):
        self.repository, self.repo, self._patch = repository, repository.repo, monkeypatch
        with self.at_home():
            self.key = own_key()

    @contextmanager
    def at_home(self):
        with self._patch.context() as patch:
            patch.setenv("ATLAS_HOME", f"{self.repository.root}-home")
            yield

    def push(self, **options):
        with self.at_home():
            return exchange.push(self.repo, None, self.key, silent, **options)

    def pull(self):
        with self.at_home():
            return exchange.pull(self.repo, None, silent)

    def record(self):
        with self.at_home():
            return record_of(self.repository)


@pytest.fixture
def pair(repository, tmp_path, monkeypatch):
    """Ann has merged one proven change of her agent's. Bob has the code, and no record."""
    server = add_origin(repository)
    ann = Member(repository, monkeypatch)
    with ann.at_home():
        Team(repository).merges("one", on=1)
    repository.git("push", "origin", "main")
    return ann, Member(server.clone(tmp_path / "bob"), monkeypatch)


def test_a_teammate_gets_the_same_answers_only_while_the_key_is_trusted(pair):
    ann, bob = pair
    expected = ann.record()
    assert ann.push().records == {"edits": 1, "receipts": 1, "receipt_commits": 1}
    pulled = bob.pull()
    assert (pulled.records, pulled.unknown_keys) == ({"edits": 1}, [ann.key.public.id])
    assert bob.record() == (0, 0, 0, 0)

    with bob.at_home():
        trust_key(ann.key.public, "ann")
        assert bob.pull().signers == ["ann"]
        assert agent_lines(bob.repository, SHOP) == agent_lines(ann.repository, SHOP) != []
    assert bob.record() == expected == (1, 1, 1, 0)
    assert ann.push().records == bob.push().records == bob.pull().records == {}
    assert ann.pull().records == {}

    with bob.at_home():
        revoke_key(known_keys(None, ()), "ann")
    assert (bob.record(), bob.pull().revoked_keys) == ((0, 0, 0, 0), ["ann"])


def test_costs_are_shared_and_kept_current_and_words_never_are(pair):
    ann, bob = pair
    with bob.at_home():
        trust_key(ann.key.public, "ann")
    for tokens in (5, 9):
        words = {"request": "private wish", "reasoning": "private thought"}
        note_turns(
            ann.repo, [Turn("claude-code", "session-1", "1", 0, output_tokens=tokens, **words)]
        )
        ann.push()
    bob.pull()
    with open_ledger(bob.repo) as ledger:
        assert ledger.rows("SELECT output_tokens FROM turns WHERE id = '1'") == [(9,)]
    channel = Channel.to(bob.repo, None)
    sent = [Envelope.from_bytes(channel.read(e)).payload for e in channel.entries(channel.fetch())]
    assert len(sent) == 2
    assert b"private" not in b"".join(sent)


def test_a_push_that_loses_a_race_merges_and_a_dry_run_sends_nothing(pair, monkeypatch):
    ann, bob = pair
    Agent(bob.repository, "session-2").write("b.py", function("bobs"))
    assert ann.push(dry_run=True).records
    assert not ann.repository.git("ls-remote", "origin", REF)
    publish = Channel.publish

    def after_bob(*args):
        monkeypatch.setattr(Channel, "publish", publish)
        bob.push()
        return publish(*args)

    monkeypatch.setattr(Channel, "publish", after_bob)
    ann.push()
    assert ann.pull().records == bob.pull().records == {"edits": 1}


def test_a_bad_bundle_is_refused_and_the_rest_come_in_within_the_limits(pair, monkeypatch):
    ann, bob = pair
    ann.push()
    channel = Channel.to(ann.repo, None)
    (forged,) = sign_bundles([Row("receipt_commits", ("a", "b"))], SigningKey.generate())
    (hollow,) = sign_bundles([Row("receipts", (b"{}",))], ann.key)
    bad = enumerate((b"junk", forged, hollow))
    files = {f"v1/{ann.key.public.id}/{n:064}.json": channel.store(each) for n, each in bad}
    assert channel.publish(channel.fetch(), {**files, "README": channel.store(b"")})

    monkeypatch.setattr(exchange, "MAX_STRANGER_BYTES", 0)
    assert (bob.pull().waiting, bob.pull().records) == (4, {})
    with bob.at_home():
        trust_key(ann.key.public, "ann")
    pulled = bob.pull()
    assert (sorted(pulled.refused), pulled.records["edits"]) == (sorted(files), 1)


def test_a_missing_remote_and_a_refusal_by_the_server_are_told(pair, tmp_path):
    ann, _ = pair
    with pytest.raises(UsageError, match="no remote called '--upstream'"):
        Channel.to(ann.repo, "--upstream")
    Repository(tmp_path / "server.git").git("config", "receive.hideRefs", "refs/atlas")
    with pytest.raises(GitError, match="hidden ref"):
        ann.push()


KEY = SigningKey.generate()
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=4),
    lambda inner: st.lists(inner, max_size=2),
    max_leaves=3,
)


@given(st.sampled_from(["kind", "agent", "started_at", "input_tokens", "cost_usd"]), values)
def test_any_signed_value_is_refused_or_is_one_that_the_ledger_can_hold(name, value):
    turn = Row("turns", ("a", "s", "1", 1, 2, 3, None, None, None, 4.0, None))
    (bundle,) = sign_bundles([turn], KEY)
    statement = json.loads(Envelope.from_bytes(bundle).payload)
    statement["predicate"]["records"][0][name] = value
    try:
        found = open_bundle(KEY.sign(json.dumps(statement).encode()).to_bytes(), KEY.public.id)
    except BadBundleError:
        return
    for each in (each for row in found for each in row.values if each is not None):
        assert each.encode().decode() == each if isinstance(each, str) else abs(each) < 2**63
        assert type(each) in (str, int, float)
