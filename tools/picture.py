"""`python -m tools.picture`: draw docs/demo.svg from a real run on the demo's repository."""

import io
import os
import pty
import subprocess
from contextlib import suppress
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

from examples import demo

PICTURE = Path(__file__).resolve().parent.parent / "docs/demo.svg"
COLUMNS = 88
PLAUSIBLE = "[shipping_cost(w) for w in (2, 20)] == [7, 60]"

# Rich's own frame loads a web font.
_FRAME = """\
<svg viewBox="0 0 {width} {height}" xmlns="http://www.w3.org/2000/svg">
<style>
.{unique_id}-matrix {{ font: {char_height}px Menlo, Consolas, "DejaVu Sans Mono", monospace; }}
{styles}
</style>
<defs>{lines}</defs>
{chrome}
<g transform="translate({terminal_x}, {terminal_y})" class="{unique_id}-matrix">{matrix}</g>
</svg>
"""


def printed(*words: str) -> Text:
    """What a command shows in a terminal, without the progress that it erases again."""
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": ""}
    streams = {"stdin": subprocess.DEVNULL, "stdout": theirs, "stderr": subprocess.DEVNULL}
    shown = b""
    with subprocess.Popen([demo.ATLAS, *words], env=environment, **streams), suppress(OSError):
        os.close(theirs)
        while chunk := os.read(ours, 4096):
            shown += chunk
    os.close(ours)
    return Text.from_ansi(shown.decode().replace("\r\n", "\n").rstrip())


def draw() -> str:
    """Polygraph finds the gap in a test, and a receipt shows that it is closed."""
    console = Console(record=True, width=COLUMNS, file=io.StringIO())
    scenes = [
        ("An agent has written shipping_cost(), and a test that passes.", PLAUSIBLE, "polygraph"),
        ("The test now tries 10 and 11 too.", demo.STRONG, "receipts"),
    ]
    with demo.scratch_project():
        demo.agent_writes(demo.MODULE, demo.START[demo.MODULE] + demo.FUNCTION)
        for remark, check, command in scenes:
            demo.agent_writes(demo.TESTS, demo.TEST.format(check))
            prompt = Text.assemble((f"# {remark}\n", "dim"), (f"$ atlas {command}", "bold cyan"))
            console.print(prompt, printed(command), "", sep="\n")
    return console.export_svg(title="", theme=MONOKAI, code_format=_FRAME, unique_id="atlas")


if __name__ == "__main__":
    PICTURE.write_text(draw(), encoding="utf-8")
