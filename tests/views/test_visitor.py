import base64

import pytest

from iglass.views.lessons.lesson_files import OWN_FILE
from iglass.views.runtime.visitor import Visitor


def opened(address):
    visitor = Visitor()
    visitor.reply({"open": address})
    return visitor


def test_a_reply_carries_only_what_changed():
    visitor = opened("view=survival")
    unmoved = visitor.reply({"set": {"theta": "1"}})
    assert not unmoved["regions"]
    assert not any(unmoved["plots"].values())
    moved = visitor.reply({"set": {"L": "3"}})
    assert moved["plots"]["survival"]
    assert "document" not in moved["plots"]["survival"]
    assert not moved["plots"]["lineages_a"]


def test_long_work_waits_to_be_asked_for_and_is_dropped_when_a_slider_moves():
    visitor = Visitor()
    first = visitor.reply({"open": "view=bias&show=sequences&n_a=40&n_b=40&L=100000&seed=31"})["progress"]
    assert 0 < first < visitor.reply({"more": True})["progress"] < 1
    visitor.reply({"set": {"n_a": "1"}})
    assert visitor.reply({"set": {"n_b": "1"}})["progress"] is None


@pytest.mark.parametrize(
    "message",
    [
        None,
        [],
        {"set": 3},
        {"set": {"tau": [1]}},
        {"click": "difference", "x": float("nan"), "y": 0},
        {"export": "exe", "figure": "difference"},
        {"export": "svg", "figure": "../x"},
        {"save": "theta"},
        {"step": 99},
        {"upload": "tau", "pieces": [], "first": True, "last": True},
        {"open": "x" * 10**5},
    ],
)
def test_a_message_that_the_page_would_not_send_gets_a_notice(message):
    assert "notice" in opened("view=heatmap").reply(message)["regions"]["notices"]


def test_the_server_checks_an_uploads_size_itself():
    visitor, piece = opened("view=lessons"), base64.b64encode(bytes(OWN_FILE.limit // 2 + 1)).decode()
    message = {"upload": OWN_FILE.key, "pieces": [["a", piece, True]], "first": True, "last": False}
    assert "refused" not in visitor.reply(message)
    reply = visitor.reply({**message, "pieces": [["a", piece, False]], "first": False, "last": True})
    assert "at most 128 kB" in reply["regions"]["notices"]
    assert visitor.state.settings()[OWN_FILE] == ()


def test_an_address_made_with_ones_own_trees_asks_for_them_again():
    owner = opened("view=trees")
    address = owner.reply({"set": {"pasted": "(A:1,B:1);(A:2,B:2);"}})["page"]["address"]
    assert "notices" not in owner.reply({"open": address})["regions"]
    reply = Visitor().reply({"open": address})
    assert "Load them again" in reply["regions"]["notices"]
    assert "had_files" not in reply["page"]["address"]


def test_a_click_far_outside_a_map_stays_in_range():
    reply = opened("view=heatmap").reply({"click": "difference", "x": 1e300, "y": -1e300})
    assert (reply["controls"]["tau"]["value"], reply["controls"]["L"]["value"]) == ("10", "1")


def test_reset_returns_to_the_questions_own_setting():
    reply = opened("view=correction&L=50&glass=3").reply({"reset": True})
    assert reply["page"]["address"] == opened("view=correction").state.address()


def test_a_save_goes_on_while_the_visitor_does_something_else():
    visitor = opened("view=correction")
    visitor.reply({"save": "L"})
    reply = visitor.reply({"set": {"view": "parsimony"}})
    while reply["progress"] is not None:
        reply = visitor.reply({"more": True})
    assert reply["download"]["name"] == "iglass-correction.html"


def test_a_clicker_moves_through_the_questions_outside_a_lesson():
    assert "view=bias&show=distributions" in opened("view=heatmap").reply({"step": 1})["page"]["address"]
