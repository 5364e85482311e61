"""Previewing a recall, asking, and running it: what `atlas recall` and `resume` share."""

from dataclasses import replace

import click

from atlas_store.config import Config
from atlas_store.errors import Exit
from atlas_store.repo import Repo
from atlas_store.words import counted
from atlasd.cli import recall_text
from atlasd.cli.options import config_for, confirm
from atlasd.cli.output import print_json, say
from atlasd.cli.progress import showing_progress
from atlasd.models.usage import dollars
from atlasd.recall.campaign import Campaign, Selection
from atlasd.recall.preview import preview
from atlasd.recall.proposals import dismiss
from atlasd.recall.running import Means, begun, drafted, run_recall

_SECTIONS = ("recall", "roles", "agent", "projects", "polygraph", "sandbox", "receipts", "trust")


def perform(
    repo: Repo,
    wanted: Selection | Campaign,
    *,
    dry_run: bool,
    in_full: bool,
    yes: bool,
    as_json: bool,
    means: Means,
    retry: bool = False,
) -> Exit:
    """Begin a recall of a selection, take up a proposal, or go on with a recall."""
    config, tree = config_for(repo, *_SECTIONS), ""
    if isinstance(wanted, Campaign) and wanted.snapshot:
        campaign = wanted
    else:
        proposal = wanted if isinstance(wanted, Campaign) else None
        selection = wanted.selection if isinstance(wanted, Campaign) else wanted
        with showing_progress() as progress:
            found = preview(repo, config, selection, progress)
        campaign, tree = drafted(repo, selection, found, proposal), found.tree
        if not campaign.hunks:
            if proposal and not dry_run:
                campaign = dismiss(repo, proposal.id, "No surviving line was found.")
            if as_json:
                print_json(recall_text.campaign_json(repo, campaign))
            else:
                recall_text.show_nothing(replace(campaign, boundary=found.boundary), found.writers)
            return Exit.OK
    campaign = replace(campaign, max_cost=means.cost(config, campaign))
    if dry_run and as_json:
        document = recall_text.campaign_json(repo, campaign)
        print_json({**document, "max_minutes": means.minutes(config)})
        return Exit.OK
    budget = _budget(repo, config, campaign, means)
    recall_text.show_preview(campaign, budget, in_full=in_full, err=as_json)
    if dry_run:
        say("Nothing was run. Leave out --dry-run to verify these hunks.")
        return Exit.OK
    question = f"Go on with {campaign.id}?" if campaign.snapshot else "Verify these hunks?"
    if not confirm(question, yes=yes, flags="--yes to run it, or --dry-run to only look"):
        raise click.Abort
    campaign = campaign if campaign.snapshot else begun(repo, campaign, tree)
    say(f"Running {campaign.id}. After Ctrl-C: `atlas recall resume {campaign.id}`.\n", err=True)
    with showing_progress() as progress:
        campaign = run_recall(repo, config, campaign.id, means, progress, retry=retry)
    recall_text.show(repo, campaign, as_json=as_json, in_full=in_full)
    return recall_text.exit_code(campaign)


def _budget(repo: Repo, config: Config, campaign: Campaign, means: Means) -> str:
    modules = counted(len(campaign.modules), "module")
    time = f"Up to {means.minutes(config):g} minutes a run, to test {modules} in a copy."
    model, why_not = means.repairer(repo, config, campaign)
    if model is None:
        return f"{time} No money: what fails is only listed. {why_not}"
    money, tokens = dollars(means.cost(config, campaign)), config["agent"]["max_unpriced_tokens"]
    unpriced = f"if it has no price, {tokens:,} tokens a run"
    return f"{time} Up to {money} in all for repairs by {model}, staged on branches; {unpriced}."
