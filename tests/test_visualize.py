import shutil
from pathlib import Path

import pytest
from support import unavailable

import graphkb

MARKUP = '</script><img src=x onerror="document.title=1"><a href="x">{{ 7 * 7 }} Đà 缓存'


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not chromium:
        unavailable("Chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


def show(browser, picture):
    """The page once it is laid out, and every request and error that it caused."""
    page, trouble = browser.new_page(), []
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or trouble.append(request.url))
    page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(str(error)))
    page.goto(Path(picture.path).as_uri())
    page.wait_for_selector("body[data-ready]", state="attached")
    return page, trouble


def test_the_page_works_offline_and_shows_markup_as_text(kb, browser):
    kb.remember("See [[Nowhere]]", about=[MARKUP, "Orla"])
    kb.link("Orla", MARKUP, "<b>knows</b>")
    kb.link("Orla", MARKUP, "likes")
    picture = kb.visualize(MARKUP)
    assert (picture.nodes, picture.edges, picture.broken_links, picture.omitted) == (3, 4, 1, 0)
    page, trouble = show(browser, picture)
    assert page.evaluate("[nodes.length, edges.length]") == [4, 5]
    assert page.inner_text("h1").startswith(f"Around {MARKUP}")
    spot = page.evaluate("network.canvasToDOM(network.getPosition(nodes.getIds()[0]))")
    page.hover("#graph", position=spot)
    page.wait_for_selector(".vis-tooltip:visible")
    assert page.inner_text(".vis-tooltip").startswith(MARKUP)
    assert (page.locator("img, a").count(), trouble) == (0, [])


def test_a_picture_of_1500_nodes_says_what_it_left_out_and_stands_still(kb, browser):
    for group in range(30):
        kb.remember(f"Group {group}", about=[f"Member {group}-{number}" for number in range(49)])
    picture = kb.visualize()
    assert (picture.nodes, picture.omitted) == (300, 1200)
    page, trouble = show(browser, picture)
    assert "1,200 less connected nodes are left out" in page.inner_text("header")
    before = page.evaluate("network.getPositions()")
    page.wait_for_timeout(300)
    assert (page.evaluate("network.getPositions()"), trouble) == (before, [])


def test_an_empty_store_gives_a_page_that_says_so(kb, browser):
    page, trouble = show(browser, kb.visualize())
    assert (page.inner_text("#message"), trouble) == ("Nothing is stored here yet.", [])


def test_depth_counts_steps_from_the_middle(kb, docs):
    kb.ingest(docs({f"p{number}.md": f"[[p{number + 1}]]" for number in range(9)}))
    drawn = [kb.visualize("p4", depth) for depth in (0, 1, 2)]
    assert [(each.nodes, each.edges) for each in drawn] == [(1, 0), (3, 2), (5, 4)]


def test_output_goes_where_asked_and_only_to_a_page(kb, tmp_path):
    picture = kb.visualize(output=tmp_path / "new" / "graph.html")
    assert picture.path == str(tmp_path / "new" / "graph.html")
    assert "vis-network" in picture._repr_html_()
    (tmp_path / "notes.md").write_text("mine")
    with pytest.raises(graphkb.InvalidArgument, match=r"\.html"):
        kb.visualize(output="notes.md")
    assert (tmp_path / "notes.md").read_text() == "mine"
