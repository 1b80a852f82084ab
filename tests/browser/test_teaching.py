import subprocess
import sys
from xml.etree import ElementTree

import driving
import pytest
from playwright.sync_api import expect

from iglass.views.api import draw
from iglass.views.lessons.lesson_files import shipped


def download(tab, button):
    with tab.page.expect_download() as started:
        button.click()
    return started.value.path()


def test_a_first_visit_shows_a_figure_and_the_way_into_the_first_lesson(visit):
    tab = visit()
    assert tab.pictures()
    tab.page.get_by_role("button", name="Start lesson 1").click()
    expect(tab.page.locator(".lesson h2")).to_contain_text("Two copies")


@pytest.mark.parametrize("key", shipped())
def test_a_clicker_walks_every_step_on_one_small_screen(visit, key):
    tab = visit(f"lesson={key}&present=1", finished=False, width=1280, height=720)
    for step in shipped()[key].steps:
        expect(tab.page.locator(".lesson h2")).to_contain_text(step.title)
        expect(tab.page.locator(".board")).to_be_hidden()
        tab.page.keyboard.press("PageDown")
        expect(tab.page.locator(".board")).to_be_visible(timeout=60_000)
        words = tab.settle().page.locator(".lesson").inner_text()
        assert "{" not in words
        assert tab.page.locator(".notice").count() == 0
        assert ("The answer is" in words) == bool(step.answer)
        expect(tab.page.locator(".board")).to_be_in_viewport(ratio=0.99)
        tab.page.keyboard.press("ArrowRight")


def test_an_exercise_is_checked_by_keyboard(visit):
    tab = visit("lesson=overshoot&step=5")
    tab.page.get_by_label("Your answer").fill("500")
    tab.page.keyboard.press("Enter")
    expect(tab.page.locator(".verdict")).to_contain_text("Right. The answer is 500 generations")


def test_the_keyboard_keeps_its_place_through_cards_and_menus(visit):
    tab = visit("view=lessons")
    tab.page.locator(".cards button").first.press("Enter")
    expect(tab.page.get_by_role("button", name="Reveal")).to_be_focused()
    menu = tab.press("Reveal").page.get_by_label("Download this figure").first
    for key in ("Escape", "Enter"):
        menu.press("Enter")
        tab.page.get_by_role("button", name="CSV").press(key)
        expect(menu).to_be_focused()
        expect(tab.page.locator(".menu[open]")).to_have_count(0)


def test_a_clicker_shows_all_of_a_tall_board_before_it_moves_on(visit):
    tab = visit("view=bias&show=regimes&measure=figure5&present=1", width=1280, height=720)
    tab.page.keyboard.press("PageDown")
    expect(tab.page.locator("figure").last).to_be_in_viewport(ratio=0.99)
    tab.page.keyboard.press("PageDown")
    expect(tab.page.locator("#show-consistency")).to_have_attribute("aria-current", "true", timeout=60_000)


def test_on_a_phone_a_views_own_slider_is_beside_its_figure(visit):
    tab = visit("lesson=concatenation&step=3&reveal=1", width=390, height=844)
    expect(tab.page.locator("#slide-beta")).to_be_in_viewport()
    expect(tab.page.locator(".plot").first).to_be_in_viewport()


def test_a_lecturer_loads_a_lesson_whose_text_stays_text(visit):
    tab = visit("view=lessons")
    text = "# <b>Mine</b>\n## One\nlink: view=survival&L=4&n_a=1&n_b=1\nGuess.\n---\n<img src=x> {bias}, or $1/L$."
    tab.page.locator("#set-lesson_file").set_input_files(
        {"name": "a.md", "mimeType": "text/plain", "buffer": text.encode()}
    )
    tab.page.get_by_role("button", name="<b>Mine</b>").click()
    tab.press("Reveal")
    expect(tab.page.locator(".lesson")).to_contain_text("<img src=x> 0.25 coalescent units")
    expect(tab.page.locator(".lesson math")).to_be_visible()


def test_an_upload_past_the_limit_gets_a_message(visit):
    tab = visit("view=lessons")
    tab.page.locator("#set-lesson_file").set_input_files(
        {"name": "a", "mimeType": "text/plain", "buffer": bytes(2**20)}
    )
    expect(tab.page.locator(".alarm")).to_contain_text("at most 128 kB")
    assert "overshoot" in tab.press("Overshoot").page.locator("h1").inner_text()


def test_every_gallery_entry_opens_a_figure(visit):
    tab = visit("view=lessons&show=gallery")
    cards = tab.page.locator(".cards button")
    assert cards.count() == 9
    for index in range(9):
        cards.nth(index).click()
        expect(tab.page.locator(".plot canvas").first).to_be_visible(timeout=60_000)
        assert tab.page.locator(".notice").count() == 0
        tab.page.go_back()


def test_pinning_keeps_the_old_setting_on_the_axes(visit):
    tab = visit("view=survival&L=1").press("Pin to compare").type("L", "5")
    expect(tab.page.locator(".legend").first).to_contain_text("exact, pinned")
    expect(tab.page.locator(".pinned")).to_contain_text("L = 1")
    expect(tab.press("Unpin").page.locator(".pinned")).to_have_count(0)


def test_each_kind_of_download_opens(visit):
    tab, files = visit("view=correction&L=3"), {}
    for name in ("SVG", "PDF", "PNG", "CSV", "Python"):
        tab.page.get_by_label("Download this figure").first.click()
        files[name] = download(tab, tab.page.get_by_role("button", name=name, exact=True))
    assert "L = 3" in "".join(ElementTree.parse(files["SVG"]).getroot().itertext())
    assert b"/FontFile2" in files["PDF"].read_bytes()  # real text, in an embedded font
    assert files["PNG"].read_bytes().startswith(b"\x89PNG")
    assert subprocess.check_output([sys.executable, files["Python"]]).decode() == files["CSV"].read_text("utf-8-sig")


def test_a_saved_page_moves_its_slider_offline(visit, browser, tmp_path):
    tab = visit("view=survival&L=3")
    tab.page.get_by_text("Save as HTML").click()
    path = tmp_path / "saved.html"
    path.write_bytes(download(tab, tab.page.get_by_role("button", name="with a slider for L")).read_bytes())
    saved = driving.Tab(browser, path.as_uri())
    saved.page.context.set_offline(True)
    assert saved.open().sentence == tab.sentence
    before = saved.pictures()
    saved.page.get_by_role("slider").press("ArrowRight")
    expect(saved.page.locator(".sentence")).to_contain_text(draw(view="survival", L=4).scene.facts["bias"].text)
    assert saved.pictures() != before
    assert saved.problems == []
    saved.page.context.close()
