"""`atlas keys`."""

import click

from atlas_receipts.keys import own_key
from atlasd.cli.options import examples
from atlasd.cli.output import say


@click.group(epilog=examples("atlas keys export > my-key.pem"))
def command() -> None:
    """Show the key that signs your receipts."""


@command.command(epilog=examples("atlas keys export > my-key.pem"))
def export() -> None:
    """Print your public key as SPKI PEM, for others to verify your receipts with."""
    say(own_key().public.pem.decode().rstrip())
