"""The shell of an HTML file that stands alone: it loads nothing, and text in it stays text."""

import base64
import hashlib
from collections.abc import Sequence

import jinja2
from markupsafe import Markup

from atlasd import __version__
from atlasd.text import printable


def render_page(
    template: str,
    /,
    *,
    title: str,
    styles: Sequence[str] = (),
    scripts: Sequence[str] = (),
    data: object = None,
    **values: object,
) -> str:
    """Fill in a template that extends `page/shell.html`. Files are named from `atlasd/`.

    The `scripts` run in order, in one scope, and find `data` in the constant `DATA`. The page's
    policy admits only them and the `styles`: no `style` attribute and no `onclick` has any effect.
    """
    loader = jinja2.PackageLoader("atlasd", "")
    environment = jinja2.Environment(
        loader=loader,
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    style, script = (
        "\n".join(loader.get_source(environment, name)[0] for name in names)
        for names in (("page/shell.css", *styles), ("page/shell.js", *scripts))
    )
    policy = (
        f"default-src 'none'; img-src data:; style-src {_digest(style)}; "
        f"script-src {_digest(script)}; base-uri 'none'; form-action 'none'"
    )
    shell = {"style": Markup(style), "script": Markup(script), "policy": policy, "data": data}
    return environment.get_template(template).render(
        shell=shell, title=title, version=__version__, **values
    )


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
