"""How long the report takes to make and to open. Usage: python -m evals.report_speed REPOSITORY...

Each repository is cloned, and its report made twice: with no index, then with one. The page is
opened five times from disk, each in a new context of headless Chromium. It counts as open at the
second frame after `load`, when every picture has been drawn and painted.
"""

import shutil
import sys
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser, sync_playwright

from evals.measure import ATLAS, scratch, timed

ROUNDS = 5
PAINTED = """async () => {
    await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
    return performance.now() / 1000;
}"""


def seconds_to_open(browser: Browser, file: Path) -> float:
    """From the start of the navigation, by the page's own clock."""
    page = browser.new_page(offline=True, viewport={"width": 1440, "height": 900})
    page.goto(file.as_uri())
    seconds = page.evaluate(PAINTED)
    if not page.locator("#treemap .tile").count():
        sys.exit("The map was not drawn.")
    page.close()
    return seconds


def measure(source: Path, browser: Browser) -> None:
    """Print the figures of one repository."""
    with scratch() as folder:
        clone, file = folder / "clone", folder / "report.html"
        timed("git", "clone", "-q", source.resolve(), clone, cwd=folder)
        first, again = (timed(ATLAS, "report", "--out", file, cwd=clone) for _ in range(2))
        opened = [seconds_to_open(browser, file) for _ in range(ROUNDS)]
        print(
            f"{source}: {file.stat().st_size / 1e6:.1f} MB; made in {first.cpu:.1f} CPU s, then"
            f" in {again.cpu:.1f}; opens in {median(opened):.2f} s, at worst {max(opened):.2f}"
        )


def main() -> None:
    """Measure each repository that is named."""
    if not sys.argv[1:]:
        sys.exit(__doc__)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        for source in sys.argv[1:]:
            measure(Path(source), browser)


if __name__ == "__main__":
    main()
