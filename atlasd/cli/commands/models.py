"""`atlas models`."""

import time

import click

from atlas_store.config import Config, load_config
from atlas_store.errors import Exit
from atlas_store.repo import Repo
from atlasd.cli.options import config_for, examples, json_option, repo_if_any
from atlasd.cli.output import Styled, Text, print_json, say, table
from atlasd.models.asking import NoModelError, Piece
from atlasd.models.binding import Price
from atlasd.models.client import open_models
from atlasd.models.overview import ProviderRow, RoleRow, model_rows, provider_rows, role_rows
from atlasd.models.providers import PROVIDERS
from atlasd.models.roles import EDITOR, Roles
from atlasd.models.trial import Trial, to_try, try_model
from atlasd.models.usage import dollars
from atlasd.text import duration

_VERDICTS = {
    "ok": Styled("OK", "good"),
    "no-tools": Styled("NO TOOLS", "warn"),
    "failed": Styled("FAILED", "bad"),
}


@click.group(epilog=examples("atlas models roles", "atlas models list ollama", "atlas models test"))
def command() -> None:
    """Show and try the models that are bound to the agent's roles."""


@command.command("list", epilog=examples("atlas models list", "atlas models list anthropic"))
@click.argument(
    "provider", required=False, type=click.Choice(list(PROVIDERS)), metavar="[PROVIDER]"
)
@json_option
def list_models(provider: str | None, as_json: bool) -> None:
    """List the providers, or the models of one.

    A hosted provider's come from the installed price list. A server of your own is asked.
    """
    if provider is None:
        return print_json({"providers": provider_rows()}) if as_json else _show_providers()
    rows = model_rows(provider, Roles.of(_config(repo_if_any())))
    if as_json:
        return print_json({"models": rows})
    if not rows:
        return say(f"{provider} offers no model.")
    cells = [(r.model, _price(r.price), f"{r.context_tokens or 0:,}".lstrip("0")) for r in rows]
    return table([_heading("model", "$ per million in / out", "context"), *cells], "")


@command.command(epilog=examples("atlas models roles"))
@json_option
def roles(as_json: bool) -> None:
    """Show the model of each role, where it was bound, and its fingerprint."""
    config = _config(repo_if_any())
    bound, embedder = Roles.of(config), config["roles"]["embedder"]
    rows = role_rows(bound)
    if as_json:
        named = {"provider": embedder["provider"], "model": embedder.get("model")}
        print_json({"roles": rows, "embedder": named, "unapproved": bound.unapproved})
        return
    if rows:
        _show_roles(rows, "/".join(filter(None, (embedder["provider"], embedder.get("model")))))
    try:
        bound.binding(EDITOR)
    except NoModelError as error:
        say(f"{error.cause}\n{error.fix}")


@command.command(epilog=examples("atlas models test", "atlas models test judge --probe"))
@click.argument("names", metavar="[ROLE]...", nargs=-1)
@click.option("--probe", is_flag=True, help="Take the fingerprint now, even if it is fresh.")
@json_option
@click.pass_context
def test(ctx: click.Context, names: tuple[str, ...], probe: bool, as_json: bool) -> None:
    """Check that each bound model answers and calls a tool.

    It makes a few short calls, which send nothing of the repository. Exits 1 if a model fails.
    """
    repo = repo_if_any()
    client, trials = open_models(repo, _config(repo)), []
    for binding in to_try(client.roles, names):
        say(Styled(f"Asking {binding.name} ...", "faint"), err=True)
        trials.append(try_model(client, binding, _tell, reprobe=probe))
        if not as_json:
            _show_trial(trials[-1])
    if as_json:
        print_json({"results": trials})
    ctx.exit(Exit.OK if all(each.status == "ok" for each in trials) else Exit.FAILED)


def _tell(piece: Piece) -> None:
    if piece.kind in ("notice", "retry"):
        say(Styled(piece.text, "faint"), err=True)


def _config(repo: Repo | None) -> Config:
    return config_for(repo, "roles") if repo else load_config(None)


def _show_providers() -> None:
    rows = [(r.name, _key(r), r.default_model or "", r.address or "") for r in provider_rows()]
    table([_heading("provider", "key", "default model", "address"), *rows], "")
    say("\n`atlas models list PROVIDER` lists its models, and `atlas models roles` those in use.")


def _key(row: ProviderRow) -> Text:
    if not row.key_variable:
        return "none needed"
    return Styled(f"{row.key_variable} (set)", "good") if row.has_key else row.key_variable


def _show_roles(rows: list[RoleRow], embedder: str) -> None:
    cells = [
        (r.role, f"{r.provider}/{r.model}", r.origin, _price(r.price), _fingerprint(r))
        if r.uses == r.role
        else (r.role, f"as {r.uses}", "", "", "")
        for r in rows
    ]
    heading = _heading("role", "model", "from", "$ per million in / out", "fingerprint (heuristic)")
    table([heading, *cells, ("embedder", embedder, "", "", "")], "")
    notes = [note for row in rows if row.uses == row.role for note in _notes(row)]
    say("\n".join(["", *notes, "`atlas models test` tries them."]))


def _notes(row: RoleRow) -> list[str]:
    notes = [
        row.fallbacks and f"falls back to {', then '.join(row.fallbacks)}.",
        row.escalate_to and f"escalates to {row.escalate_to}.",
        row.cooling_seconds and f"has failed, and is tried last for {row.cooling_seconds} s more.",
        row.problem and f"cannot be called: {row.problem}",
    ]
    return [f"{row.role} {note}" for note in notes if note]


def _fingerprint(row: RoleRow) -> str:
    if row.probed_at is None:
        return "not probed"
    return f"{row.fingerprint}, {duration(time.time() - row.probed_at)} ago"


def _show_trial(trial: Trial) -> None:
    say(_VERDICTS[trial.status], f"  {trial.role}: {trial.provider}/{trial.model}")
    say(f"  {trial.detail}")
    if trial.fingerprint:
        cost = "cost unknown" if trial.usd is None else dollars(trial.usd)
        say(f"  {trial.seconds:.1f} s, {trial.tokens:,} tokens, {cost}")
        say(f"  fingerprint {trial.fingerprint} (a heuristic)")


def _price(price: Price | None) -> str:
    return f"{price.input:g} / {price.output:g}" if price else "unknown"


def _heading(*titles: str) -> list[Text]:
    return [Styled(title, "faint") for title in titles]
