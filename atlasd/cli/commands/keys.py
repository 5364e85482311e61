"""`atlas keys`."""

from pathlib import Path

import click

from atlas_receipts.keyring import revoke_key, rotate_key, trust_key
from atlas_receipts.keys import PublicKey
from atlas_receipts.sharing.signers import team_keys
from atlas_receipts.signers import take_signer
from atlas_store.repo import Repo
from atlasd.cli.options import examples, json_option, repo_if_any
from atlasd.cli.output import Styled, print_json, say, table


@click.group(epilog=examples("atlas keys export > mine.pem", "atlas keys trust ci.pem --team"))
def command() -> None:
    """Manage the key that signs your receipts, and the keys that you trust."""


@command.command(epilog=examples("atlas keys export > mine.pem"))
def export() -> None:
    """Print your public key as SPKI PEM, for others to verify your receipts with.

    Where ATLAS_SIGNING_KEY is set, it is that key's.
    """
    say(take_signer().key.public.pem.decode().rstrip())


@command.command("list", epilog=examples("atlas keys list"))
@json_option
def list_keys(as_json: bool) -> None:
    """List your own key, those that you have added, and those on the main branch."""
    known = team_keys(repo_if_any())
    if as_json:
        described = [
            {"id": k.key.id, "name": k.name, "source": k.source, "revoked": k.revoked}
            for k in known
        ]
        print_json({"keys": described})
    elif not known:
        say("There is no key yet. `atlas receipts` or `atlas keys export` makes yours.")
    else:
        revoked = Styled("revoked", "bad")
        table([(k.key.short_id, k.source, k.name, revoked if k.revoked else "") for k in known], "")


@command.command(epilog=examples("atlas keys trust ci.pem --team"))
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--name", metavar="NAME", help="What to call it.  [default: the file's name]")
@click.option("--team", "for_repo", is_flag=True, help="For the whole team, in .atlas/keys/.")
def trust(file: Path, name: str | None, for_repo: bool) -> None:
    """Trust the receipts that the public key in FILE verifies. This also undoes a revocation."""
    key = PublicKey.from_file(file)
    path = trust_key(key, name or file.stem, Repo.discover() if for_repo else None)
    say(f"Added key {key.short_id} as {path}.")
    if for_repo:
        say("It counts for changes that are made after that file is on the main branch.")


@command.command(epilog=examples("atlas keys revoke 8db5058e"))
@click.argument("key", metavar="NAME|ID")
def revoke(key: str) -> None:
    """Stop trusting a key, and everything that it has signed, on this machine."""
    revoked = revoke_key(team_keys(repo_if_any()), key)
    say(f"Revoked {revoked.name} ({revoked.key.short_id}). Its receipts no longer verify for you.")
    if revoked.source == "repo":
        say(f"To revoke it for the team, delete .atlas/keys/{revoked.name}.pem on the main branch.")


@command.command(epilog=examples("atlas keys rotate"))
def rotate() -> None:
    """Sign with a new key from now on. Receipts that the old one signed still verify."""
    old, new = rotate_key()
    say(f"Your key is now {new.short_id}. Hand it out with `atlas keys export`.")
    if old:
        say(f"If the old one was stolen, also run `atlas keys revoke {old.short_id}`.")
