"""Deciding mutants with a project's own test command, in scratch copies."""

from atlas_verify.polygraph.command_runner.running import run_by_command

__all__ = ["run_by_command"]
