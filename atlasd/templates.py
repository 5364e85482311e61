"""Filling in the templates of `configs/`."""

from string import Template

from atlas_store.resources import read_template


class _Template(Template):
    delimiter = "@"  # Shell scripts need `$` for themselves.


def render(name: str, /, **values: str) -> str:
    """A template with each `@name` replaced. Quoting the values is the caller's job."""
    return _Template(read_template(name)).substitute(values)
