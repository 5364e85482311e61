"""The page in a real browser, which is offline."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from atlasd.report.gathering import gather_report
from atlasd.report.rendering import render_report
from tests.report.shop import MARKUP, build_shop

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium"),
]
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page. Any error, breach of its policy or request for another file fails the test."""
    page, faults = browser.new_page(offline=True), []
    file = tmp_path / "report.html"
    page.set_default_timeout(60_000)
    page.on("pageerror", faults.append)
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda sent: sent.url == file.as_uri() or faults.append(sent.url))

    def opened(html):
        file.write_text(html, encoding="utf-8")
        page.goto(file.as_uri())
        return page

    yield opened
    planted = page.locator("#planted").count()
    page.close()
    assert (faults, planted) == ([], 0)


@pytest.fixture(scope="module")
def rendered():
    """Filled by the first test, as only a test has a home folder."""
    return []


@pytest.fixture
def page(show, rendered, repository, home):
    if not rendered:
        build_shop(repository, home)
        rendered.append(html_of(repository))
    return show(rendered[0])


def html_of(repository):
    return render_report(gather_report(repository.repo, repository.config))


def tile(page, name):
    return page.locator("#treemap .tile").filter(has=page.locator("> .name", has_text=name))


def press(page, within, name):
    page.locator(within).get_by_role("button", name=name).first.click()


def test_clicks_lead_from_folder_to_file_to_function_and_back(page):
    press(page, "#lenses", "Scars")
    for name in ("core/", "cart.py", "total"):
        tile(page, name).locator("> .name").click()
    expect(page.locator("#map-trail button")).to_have_text(
        ["a repo", "src/", "core/", "cart.py", "total"]
    )
    expect(page.locator("#map-panel")).to_contain_text("A landmine of level 1, with 4 scars")
    expect(page.locator("#map-panel")).to_contain_text(f"Fix the total </script>{MARKUP}")
    press(page, "#map-trail", "core/")
    tile(page, MARKUP).hover()
    expect(page.locator("#tip")).to_contain_text(f"{MARKUP}.py")


def test_the_keyboard_does_the_same(page):
    page.locator("#treemap > .tile").focus()
    for key in ("Enter", "ArrowRight", "ArrowLeft", "Enter", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#map-trail button")).to_have_text(["a repo", "src/", "core/", "cart.py"])
    page.keyboard.press("Escape")
    expect(page.locator("#map-trail button").last).to_have_text("core/")
    expect(page.locator(":focus")).to_contain_text("cart.py")


def test_each_lens_tells_bad_from_stale_from_unknown_in_words_too(page):
    press(page, "#lenses", "Trust")
    expect(tile(page, "card.py")).to_contain_text("T0")
    press(page, "#lenses", "Test strength")
    for name, tone, mark in (("tax", "weak", "0%"), ("old.py", "stale", "was 100%")):
        expect(tile(page, name)).to_contain_class(tone)
        expect(tile(page, name).locator(".mark")).to_have_text(mark)
    expect(tile(page, "card.py")).to_contain_class("unknown")
    expect(page.locator("#summary")).to_contain_text("75%of mutants caught, in 1 of 5 files")
    press(page, "#legend", "Not measured")
    expect(tile(page, "tax")).to_contain_class("dimmed")
    press(page, "#summary", "Agent code")
    expect(tile(page, "refund")).to_contain_class("a3")
    expect(page.locator("#lens-note")).to_contain_text("unknown, not human")
    expect(tile(page, "test_cart.py")).to_have_count(0)
    page.get_by_label("Tests").check()
    expect(tile(page, "test_cart.py")).to_have_count(1)


def test_a_small_tile_keeps_the_telling_part_of_its_name_and_a_score_is_rounded_down(page):
    names = page.evaluate("['Cart.total', 'Cart.__init__'].map(shortName)")
    assert names == ["total", "Cart.__init__"]
    assert page.evaluate("percent(score({caught: 36, mutants: 43}))") == "83%"


def test_search_focuses_the_graph_on_a_file_with_its_users_and_partners(page):
    parts = ("src/api/", "src/pay/", "src/core/cart")
    heights = [page.locator(f".box[title^='{f}']").bounding_box()["y"] for f in parts]
    assert heights == sorted(set(heights))
    press(page, "#drawing", "pay/")
    expect(page.locator(".centre > .box")).to_contain_text("card.py")
    page.get_by_label("Find a file or function").fill("TAX")
    page.keyboard.press("Enter")
    expect(page.locator(".users b")).to_have_text(["test_cart.py", "shop.py", "card.py"])
    expect(page.locator(".partners .box")).to_have_text(["test_cart.py4 commits · tests/"])
    press(page, ".users", "shop.py")
    expect(page.locator(".used b")).to_have_text(["cart.py", "card.py"])
    press(page, "#reading", "card.py")
    press(page, "#graph-note", "Show on the map")
    expect(page.locator("#map-trail button").last).to_have_text("card.py")


def test_the_records_unfold(page):
    expect(page.locator("#charts .headline").last).to_have_text("1 of 2 passed")
    page.locator("#receipts summary", has_text="failed").click()
    expect(page.locator("#receipts").get_by_text(f"{MARKUP} in [path]")).to_be_visible()
    expect(page.locator("#leaderboard tr").last).to_contain_text(f"{MARKUP} 50% 1 of 2")
    page.locator("#canaries").get_by_text("Figures").click()
    expect(page.locator("#canaries td").nth(1)).to_have_text("0 of 1")
    page.get_by_text("DA-1").click()
    expect(page.get_by_text("Inferences, not measured")).to_be_visible()


def test_it_turns_dark_and_fits_a_phone(page):
    paper = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(paper)
    page.emulate_media(color_scheme="dark")
    dark = page.evaluate(paper)
    page.emulate_media(color_scheme="light")
    press(page, ".bar", "Dark theme")
    assert page.evaluate(paper) == dark != light
    page.set_viewport_size({"width": 360, "height": 700})
    expect(page.locator("html")).to_have_js_property("scrollWidth", 360)
    page.locator("#receipts summary", has_text="failed").click()
    reason = page.locator("#receipts").get_by_text(f"{MARKUP} in [path]").bounding_box()
    assert reason["x"] + reason["width"] <= 360


def test_the_headline_says_when_the_agents_share_rests_on_commit_messages(show, repository):
    message = "Add a cart\n\nCo-Authored-By: Claude <noreply@anthropic.com>"
    repository.commit({"cart.py": "def total():\n    return 1\n"}, message=message)
    summary = show(html_of(repository)).locator("#summary")
    expect(summary).to_contain_text("100%of the lines, mostly as commits declare")


def test_its_policy_stops_a_script_that_is_not_its_own(browser, repository):
    page = browser.new_page(offline=True)
    page.set_content(html_of(repository).replace("<main>", "<script>ran = true</script><main>"))
    assert page.evaluate("[typeof ran, typeof DATA]") == ["undefined", "object"]
    page.close()


@pytest.mark.parametrize(
    "files", [{}, {"main.c": "int main;\n"}, {"tests/test_a.py": "def test_a():\n    pass\n"}]
)
def test_with_no_data_each_section_names_the_command_that_makes_some(show, repository, files):
    repository.write(files)
    page = show(html_of(repository))
    commands = set(page.locator(".empty code").all_inner_texts())
    wanted = ("run", "compile", "scars", "receipts", "bench mine", "canary run")
    assert commands >= {f"atlas {name}" for name in wanted}
    expect(page.locator("#treemap .toned")).to_have_count(len(files))
    for each in page.locator("#treemap .toned").all():
        each.click()
