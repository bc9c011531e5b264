import subprocess
import sys

import pytest

from tests.support.product import ask, synced, whydid
from tests.support.traces import LONG_AGO, Trace
from viewer import clock
from viewer.store.filters import Scope
from viewer.store.search.blocks import blocks_that_may_hold
from viewer.store.search.search import find_in_task, search


@pytest.fixture
def store():
    shop = Trace("shop", goal="Fix the Cart total").say("user", "The cart is wrong, Ошибка in Größe")
    shop.call("Bash", {"command": 'grep "total" C:\\src\\cart.py\nls'}, "Permission denied", "failed", action="shell")
    shop.call("Edit", {"path": "a"}, changes=[{"path": "/work/shop/cart.py", "diff": "@@\n+rounded"}], action="edit")
    shop.call(
        "refundOrder", {"order": 92}, "status:404", http={"method": "POST", "url": "https://shop.test/v1/payouts"}
    )
    shop.say("assistant", "Denied, so I asked for permission.").end().write()
    blog = Trace("blog", LONG_AGO + clock.DAY, agent="writer", project="/work/blog", goal="Write a post")
    blog.call("Bash", {"command": "git push --force"}, "permission granted", marks=["tests_failed"]).end(
        "failed"
    ).write()
    return synced().store


def found(store, query, **options):
    hits = search(store, query, Scope(), None, **options)
    return [hit.event.ref if hit.kind == "call" else hit.kind for hit in hits]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("ERMISSIO", ["blog/c1", "assistant", "shop/c1"]),
        ("denied permission", ["assistant", "shop/c1"]),
        ('"permission denied"', ["shop/c1"]),
        ('"permission den', ["shop/c1"]),
        ("grep denied", ["shop/c1"]),
        ("оШИБКА", ["user"]),
        ("GRÖSSE", ["user"]),
        ("Gro\u0308ße", ["user"]),
        ('"grep \\"total\\""', ["shop/c1"]),
        ("C:\\src\\cart", ["shop/c1"]),
        ("nls", []),
        ("refundorder", ["shop/c3"]),
        ("refund 92", ["shop/c3"]),
        ("https://shop.test/v1/pay", ["shop/c3"]),
        ("--force", ["blog/c1"]),
        ("status:404", ["shop/c3"]),
        ("tool:bash", ["blog/c1", "shop/c1"]),
        ("tool:refund,edit", ["shop/c3", "shop/c2"]),
        ("tool:Bash outcome:fail file:cart.py", ["shop/c1"]),
        ("file:shop/*.py", ["shop/c2"]),
        ("file:%", []),
        ("permission -tool:Bash", ["assistant"]),
        ("permission in:results", ["blog/c1", "shop/c1"]),
        ("permission -in:results", ["assistant"]),
        ("cart kind:prompt", ["user"]),
        ("cart in:goals", ["goal"]),
        ("permission agent:writer", ["blog/c1"]),
        ("permission project:blog tool:", ["blog/c1"]),
        ("permission status:failed", ["blog/c1"]),
        ("permission run:blo", ["blog/c1"]),
        ("mark:tests", ["blog/c1"]),
        ("permission since:2026-03-03T00:00Z", ["blog/c1"]),
        ("permission until:2026-03-03T00:00Z", ["assistant", "shop/c1"]),
        ("   ", []),
    ],
)
def test_queries(store, query, expected):
    assert found(store, query) == expected


def test_a_hit_points_at_its_match(store):
    hit = search(store, "PERMISSION denied tool:Bash", Scope(), 1)[0]
    assert (hit.goal, hit.field, hit.snippet[slice(*hit.span)]) == ("Fix the Cart total", "result", "Permission denied")


def test_comments_and_edited_goals_are_found(store):
    comment = ask("task", "comment", "shop", "Needs a Zebra test", "--call", "shop/c1")
    whydid("task", "edit", "blog", "--goal", "Zebra crossing")
    first, second = ask("search", "zebra")
    assert (first["comment"], first["call"], first["trace_id"]) == (comment["id"], "shop/c1", "shop")
    assert (second["kind"], second["trace_id"], second["snippet"]) == ("goal", "blog", "Zebra crossing")


def test_replaced_text_is_not_found():
    trace = Trace().call("poll", result="still pending").call("other", result="kept").write()
    synced()
    trace.add(span_id="c1", result="done", outcome="success").write()
    store = synced().store
    assert (found(store, "pending"), found(store, "kept"), found(store, "done")) == ([], ["run-1/c2"], ["run-1/c1"])


def test_copied_history_is_found_once():
    for trace in (Trace("first"), Trace("second", LONG_AGO + clock.HOUR)):
        trace.add(type="lineage", marker="shared").call("look", result="needle").write()
    assert found(synced().store, "needle") == ["first/c1"]


def test_find_in_task_goes_in_order(store):
    hits = search(store, "permission run:shop", Scope(), None)
    assert find_in_task(store, hits[0].task, "permission") == [hits[1].event.id, hits[0].event.id]
    assert found(store, "permission", task=hits[0].task) == ["assistant", "shop/c1"]


def test_a_cancelled_search_stops(store):
    assert found(store, "permission", cancelled=lambda: True) == []


def test_filters_rule_blocks_out(store):
    assert len(blocks_that_may_hold(store.db, ["PERMISSION"])) == 2
    assert len(blocks_that_may_hold(store.db, ["an absent phrase", "PERMISSION"])) == 2
    assert (
        blocks_that_may_hold(store.db, ["an absent phrase"]) == blocks_that_may_hold(store.db, ["permission"], []) == []
    )


def test_the_command_prints_no_escape_codes_and_takes_dashes(store):
    Trace("odd").call("a\x1b[31m", result="\x1b]0;title\x07rm -rf\x9b here").write()
    printed = whydid("search", "rm", "-rf").stdout
    assert "odd/c1" in printed
    assert not {"\x1b", "\x9b", "\x07"} & set(printed)


def test_searching_does_not_load_numpy(store):
    code = "import sys; from viewer.cli.main import cli; cli(['search', 'cart'], standalone_mode=False);"
    subprocess.run([sys.executable, "-c", code + "assert 'numpy' not in sys.modules"], check=True)


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("οδός", "ΟΔΟΣ"),
        ("ΟΔΟΣ", "οδός"),
        ("işçi", "İŞÇİ"),
        ("IŞIK", "\u0131ş\u0131k"),
        ("ԵՐԵՎԱՆ", "Երևան"),
        ("ᲥᲐᲠᲗ", "ქართ"),
        ("VIỆT", "vie\u0323\u0302t"),
        ("\u095bर", "\u095bर"),  # composing it would give two characters
        ("한글", "\u1112\u1161\u11ab\u1100\u1173\u11af"),
    ],
)
def test_letter_case_in_any_script(work, typed, stored):
    work().prompt("Go").say("assistant", f"before {stored} after").write()
    assert [hit["snippet"][slice(*hit["span"])] for hit in ask("search", typed)] == [stored]
