from playwright.sync_api import expect

WRITTEN = """
window.written = new Set()
const write = CanvasRenderingContext2D.prototype.fillText
CanvasRenderingContext2D.prototype.fillText = function (text, ...rest) {
  written.add(text)
  write.call(this, text, ...rest)
}
"""


def test_pasted_labels_stay_text_and_stay_with_their_visitor(visit):
    tab, other = visit("view=trees"), visit("view=trees")
    tab.page.evaluate(f"() => {{ {WRITTEN} }}")
    tab.type("pasted", "(('$$x$$':1,'<img src=x>':1):2,C:3);\n(('$$x$$':2,'<img src=x>':2):2,C:4);")
    tab.page.wait_for_function("written.has('$$x$$') && written.has('<img src=x>')")
    expect(tab.page.locator(".after")).to_contain_text("<img src=x>")
    assert "img" not in tab.page.url
    assert "img src" not in other.press("Evidence").press("Dates").page.locator("main").inner_text()


def test_files_larger_than_a_websocket_message_arrive_whole(visit):
    tab, padding = visit("view=trees"), b" " * 25 * 2**20
    contents = {"a.tre": b"((A:1,B:1):2,C:3);" + padding + b"\n((A:2,B:2):2,C:4);", "b.tre": b"((A:4,C:4):1,B:5);"}
    tab.page.locator("#set-files").set_input_files(
        [{"name": name, "mimeType": "text/plain", "buffer": content} for name, content in contents.items()]
    )
    expect(tab.page.locator(".sentence")).to_contain_text("3 loci", timeout=120_000)
    expect(tab.page.locator(".alarm")).to_be_hidden()


def test_one_click_sends_a_split_to_the_sliders(visit):
    tab = visit("view=trees")
    tab.page.get_by_role("button", name="to the sliders").first.click()
    expect(tab.page.locator("#set-L")).to_have_value("10")
    expect(tab.page.locator("h1")).to_contain_text("GLASS time")
