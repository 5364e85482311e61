"""`atlas session`: the saved conversations of Atlas's agent."""

import json
import time
from itertools import islice
from pathlib import Path
from typing import Any

import click

from atlas_store.repo import Repo
from atlas_store.words import counted
from atlasd.agent.sessions import store
from atlasd.agent.sessions.export import as_document, as_markdown, summary
from atlasd.agent.sessions.transcript import Transcript
from atlasd.agent.tool import arguments_of
from atlasd.agent.wording import subject_of
from atlasd.cli.commands.undo import show_undone
from atlasd.cli.options import (
    confirm,
    examples,
    json_option,
    limit_option,
    out_option,
    write_out,
    yes_option,
)
from atlasd.cli.output import Styled, print_json, say, table
from atlasd.cli.session_tree import show_tree, tree_of
from atlasd.daemon.runs import discard_session_output
from atlasd.models.messages import AssistantMessage, from_json
from atlasd.text import duration, shortened

_TITLE_CHARACTERS = 60
_LINE_CHARACTERS = 100

_id_argument = click.argument("name", metavar="[ID]", required=False)


@click.group(epilog=examples("atlas session list", "atlas session show"))
def command() -> None:
    """List, read, rewind and delete the agent's sessions.

    The start of an ID is enough. Where it may be left out, the latest session is meant.
    """


@command.command("list", epilog=examples("atlas session list --limit 5"))
@limit_option("sessions", 20)
@click.option("--all", "every", is_flag=True, help="Also the children of sessions.")
@json_option
def list_sessions(limit: int, every: bool, as_json: bool) -> None:
    """List the sessions, latest first."""
    known = store.transcripts(Repo.discover())
    found = list(islice((each for each in known if every or each.parent is None), limit))
    if as_json:
        print_json({"sessions": [summary(each) for each in found]})
    elif found:
        table([_row(each) for each in found], indent="")
    else:
        say('There is no session yet. Start one with `atlas run "PROMPT"`.')


@command.command(epilog=examples("atlas session tree", "atlas session tree 3fa9 --json"))
@_id_argument
@json_option
def tree(name: str | None, as_json: bool) -> None:
    """Show a session with its children: who did what, how it ended and what it cost."""
    repo = Repo.discover()
    found = tree_of(repo, _chosen(repo, name))
    if as_json:
        print_json(found)
    else:
        show_tree(found)


@command.command(epilog=examples("atlas session show 3fa9"))
@_id_argument
@json_option
def show(name: str | None, as_json: bool) -> None:
    """Show a session step by step. `export` gives every tool's output too."""
    transcript = _chosen(Repo.discover(), name)
    if as_json:
        print_json(as_document(transcript))
        return
    table([_row(transcript)], indent="")
    for record in transcript.records:
        if record["type"] == "message":
            _show_message(record)
        elif record["type"] == "result":
            verdict = (record["verification"] or {}).get("verdict")
            parts = (record["reason"], verdict and f"Verification: {verdict}.")
            say(Styled(record["status"].upper(), "strong"), "  ", " ".join(filter(None, parts)))


@command.command(epilog=examples('atlas session search "retry backoff"'))
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@limit_option("messages", 20)
@json_option
def search(words: tuple[str, ...], limit: int, as_json: bool) -> None:
    """Find the messages that hold every word."""
    hits = list(islice(store.search_sessions(Repo.discover(), " ".join(words)), limit))
    if as_json:
        print_json({"results": hits})
    elif hits:
        table([(hit.session, f"step {hit.step}", hit.role, hit.excerpt) for hit in hits], indent="")
    else:
        say("No session has a message with those words.")


@command.command(epilog=examples("atlas session export 3fa9 --out session.md"))
@_id_argument
@out_option("Write here, and not to stdout.")
@yes_option
@json_option
def export(name: str | None, out: Path | None, yes: bool, as_json: bool) -> None:
    """Print a whole session as Markdown, or as JSON."""
    transcript = _chosen(Repo.discover(), name)
    if out:
        text = json.dumps(as_document(transcript)) if as_json else as_markdown(transcript)
        write_out(out, f"{text}\n".encode(errors="replace"), yes=yes)
        say(f"Wrote {out}.", err=True)
    elif as_json:
        print_json(as_document(transcript))
    else:
        say(as_markdown(transcript))


@command.command(epilog=examples("atlas session rate good", "atlas session rate 3fa9 bad"))
@click.argument("names", metavar="[ID]", nargs=-1)
@click.argument("verdict", type=click.Choice(["good", "bad"], case_sensitive=False))
@json_option
def rate(names: tuple[str, ...], verdict: str, as_json: bool) -> None:
    """Say whether a session's change was good. `atlas lens` learns from it."""
    from atlasd.orchestrate.lens import verdicts

    if len(names) > 1:
        raise click.UsageError("Rate one session at a time.")
    rating = verdicts.rate(Repo.discover(), next(iter(names), None), is_good=verdict == "good")
    if as_json:
        print_json({"session": rating.session, "rating": verdict, "teaches": rating.teaches})
        return
    say(f"Rated session {rating.session} {verdict}.")
    if not rating.teaches:
        say("Atlas holds no change of it outside the tests, so the lens learns nothing from that.")


@command.command(epilog=examples("atlas session rewind 3fa9 4"))
@click.argument("name", metavar="ID")
@click.argument("step", type=click.IntRange(min=0))
@click.option("--keep-files", is_flag=True, help="Rewind only the conversation.")
@yes_option
@json_option
def rewind(name: str, step: int, keep_files: bool, yes: bool, as_json: bool) -> None:
    """Drop what came after a STEP, and undo what was written after it."""
    repo = Repo.discover()
    found = store.find_session(repo, name)
    store.check_step(found, step)
    later = counted(found.steps - step, "step")
    _confirm(f"Drop {later}{'' if keep_files else ', and undo their edits'}?", yes=yes)
    undone = store.rewind_session(repo, found.id, step, files=not keep_files)
    if as_json:
        restored, kept = (undone.restored, undone.kept) if undone else ((), ())
        print_json({"session": found.id, "step": step, "restored": restored, "kept": kept})
        return
    if undone and (undone.restored or undone.kept):
        show_undone(undone)
    say(f'Rewound to step {step}. Go on with `atlas run --resume {found.id} "PROMPT"`.')


@command.command(epilog=examples("atlas session delete 3fa9"))
@click.argument("names", metavar="ID...", nargs=-1, required=True)
@yes_option
@json_option
def delete(names: tuple[str, ...], yes: bool, as_json: bool) -> None:
    """Delete transcripts, with their children's. `atlas forget` also clears `atlas why`."""
    repo = Repo.discover()
    ids = dict.fromkeys(store.find_session(repo, name).id for name in names)
    _delete(repo, list(ids), yes=yes, as_json=as_json)


@command.command(epilog=examples("atlas session prune --days 7 --yes"))
@click.option(
    "--days",
    type=click.IntRange(0, 100_000),
    default=30,
    show_default=True,
    metavar="N",
    help="How long a session must have lain.",
)
@yes_option
@json_option
def prune(days: int, yes: bool, as_json: bool) -> None:
    """Delete the transcripts that nobody has worked on for some days."""
    repo = Repo.discover()
    _delete(repo, [each.id for each in store.stale_sessions(repo, days)], yes=yes, as_json=as_json)


def _confirm(question: str, *, yes: bool) -> None:
    if not confirm(question, yes=yes):
        raise click.Abort


def _delete(repo: Repo, ids: list[str], *, yes: bool, as_json: bool) -> None:
    kept = {each.id for each in store.transcripts(repo)}
    ids = [*ids, *(child for child in store.descendants(repo, ids) if child in kept)]
    if ids:
        _confirm(f"Delete {counted(len(ids), 'session')}?", yes=yes)
    for session in ids:
        store.delete_session(repo, session)
        discard_session_output(repo, session)
    if as_json:
        print_json({"deleted": ids})
    else:
        say(f"Deleted {counted(len(ids), 'session')}.")


def _chosen(repo: Repo, name: str | None) -> Transcript:
    if name is None:
        return store.latest_session(repo, to_continue=False)
    return store.find_session(repo, name)


def _row(transcript: Transcript) -> list[str]:
    age = f"{duration(time.time() - transcript.updated_at)} ago"
    title = shortened(transcript.title, _TITLE_CHARACTERS)
    return [transcript.id, transcript.state, counted(transcript.steps, "step"), age, title]


def _show_message(record: dict[str, Any]) -> None:
    message = from_json(record["message"])
    if record.get("by") == "user":
        say()
        say(Styled("You: ", "strong"), message.text)
    elif isinstance(message, AssistantMessage):
        lines = message.text.strip().splitlines()
        lines += [f"> {call.name} {subject_of(arguments_of(call))}" for call in message.calls]
        for at, line in enumerate(lines):
            say(Styled(f"{'' if at else record['step']:>3}  ", "strong"), line)
    elif record.get("by") or record["message"]["failed"]:
        say("     ", Styled(shortened(message.text, _LINE_CHARACTERS), "faint"))
