"""A person with limits follows every link and tries every address, and finds only what is theirs."""

from decimal import Decimal
from typing import Annotated

import pytest

from groundcall import Agent, Gate, Limit, Source, tool
from groundcall.console import Access
from groundcall.testing import ScriptedModel
from groundcall.testing import call as asks
from groundcall.watch import Watcher
from tests.console.staff import form, links, listed, words
from tests.support.shop import said
from tests.watch.traffic import Traffic, get_order

NORTH, SOUTH = {"tenant": "north", "user": "nina"}, {"tenant": "south", "user": "sam"}
venues = Source("venue", find=lambda value: [{"id": value}] if value.startswith("hall") else [])


@tool(
    effect="irreversible",
    needs_approval=Limit("price", 100, per="venue"),
    check=Limit("price", 900_000, name="everybody"),
)
def book(venue: Annotated[str, venues], price: Decimal, remark: str):
    """Book a venue. All tenants share the venues."""
    if remark.endswith("lost"):
        raise ConnectionResetError


@tool(effect="irreversible", needs_approval=True)
def raise_salary(remark: str):
    """Raise a salary."""


class World:
    """Everything of the south says `south`, and everything of salaries says `salar`."""

    def __init__(self, url):
        self.gate = Gate([book, raise_salary], ledger=url)
        self.ledger = self.gate.ledger
        self.mine = self.chat(NORTH, "mine", self.booking("hall1", 500, "party"))
        self.mixed = self.chat(
            NORTH, "mixed", self.booking("hall3", 200, "tea"), asks(raise_salary, remark="salary+9")
        )
        self.salary = self.chat(NORTH, "salary-chat", asks(raise_salary, remark="salary+5"))
        self.theirs = self.chat(SOUTH, "south-chat", self.booking("hall1", 777, "south party"))
        self.ledger.approve(self.mine.pending[0].id, by="boss")
        self.lost = self.alone(SOUTH, "hall1", 61, "south lost")
        self.gate.resume(self.mine.pending[0].id)
        self.alone(SOUTH, "south-nowhere", 5, "")
        self.waiting = self.alone(NORTH, "hall2", 300, "dinner")

    def booking(self, venue, price, remark):
        return asks(book, venue=venue, price=price, remark=remark)

    def chat(self, scope, conversation, *turns):
        agent = Agent(ScriptedModel([*turns, "It waits."]), tools=[book, raise_salary], ledger=self.ledger)
        return agent.run(f"hall1 or hall3, {scope['tenant']} here", scope=scope, conversation=conversation)

    def alone(self, scope, venue, price, remark):
        arguments = {"venue": venue, "price": price, "remark": remark}
        return self.gate.call(
            "book", arguments, scope=scope, conversation=scope["tenant"], history=said(venue)
        )


@pytest.fixture
def world(ledger_url):
    return World(ledger_url)


def crawl(person):
    """The HTML of every page that a link leads to. Each has to open."""
    pages, waiting = {}, ["/"]
    while waiting:
        address = waiting.pop()
        if address not in pages:
            page = person.get(address).raise_for_status()
            pages[address] = page.text
            # Filters combine without end, so the walk stops at two of them.
            waiting += [link for link in links(page) if link.count("&") < 2]
    return "\n".join(pages.values())


@pytest.mark.parametrize(
    ("limits", "secrets"),
    [
        ({"scopes": {"tenant": "north"}}, ["south"]),
        ({"scopes": [NORTH, {"tenant": "south", "user": "nina"}, {"tenant": "west"}]}, ["south"]),
        ({"tools": ["book"]}, ["salar"]),
        ({"tools": [book], "scopes": [{"user": "nina"}], "read_only": True}, ["south", "salar"]),
    ],
)
def test_no_link_or_address_leads_past_the_limits(world, visit, limits, secrets):
    person, everybody = visit(world.ledger, Access("lim", **limits)), visit(world.ledger)
    calls = world.ledger.calls()
    hidden = [call for call in calls if any(word in f"{call.scope} {call.tool}" for word in secrets)]
    shown = [call for call in calls if call not in hidden]
    hidden_runs = {call.run for call in hidden} - {call.run for call in shown} - {None}
    hidden_chats = {call.conversation for call in hidden} - {call.conversation for call in shown}

    seen = crawl(person)

    assert all(call.id in seen for call in shown)
    assert [text for text in (*secrets, *hidden_runs, *(call.id for call in hidden)) if text in seen] == []
    waiting = sum(call.status == "pending" for call in shown)
    assert f"Waiting for approval {waiting} " in person.read("/")
    addresses = [f"/calls/{call.id}" for call in hidden] + [f"/runs/{run}" for run in hidden_runs]
    addresses += [f"/conversation?id={chat}" for chat in hidden_chats]
    addresses += [f"/find?q={text}" for text in (*hidden_runs, *hidden_chats, hidden[0].id)]
    for address in addresses:
        assert (person.get(address).status_code, everybody.get(address).status_code) == (404, 200)
    for query in ("customer=south", "tool=raise_salary", "q=hall1", "failing=*", f"after={calls[-1].id}"):
        assert set(listed(person.get(f"/calls?{query}"))) <= {call.id for call in shown}
        assert not hidden_runs & set(listed(person.get(f"/runs?{query}")))


@pytest.mark.parametrize(
    ("limits", "code"),
    [({"scopes": NORTH}, 404), ({"tools": "raise_salary"}, 404), ({"read_only": True}, 403)],
)
def test_no_decision_passes_the_limits(world, visit, limits, code):
    person, before = visit(world.ledger, Access("lim", **limits)), world.ledger.calls()
    person.get("/")

    for action in ("approve", "edit", "deny", "settle", "dismiss"):
        call = world.lost if action == "settle" else world.theirs.pending[0]
        fields = {"csrf": person.cookies["groundcall_csrf"], "moves": len(call.moves)}
        fields |= {"happened": "yes", "argument.price": "1"}
        assert person.post(f"/calls/{call.id}/{action}", data=fields).status_code == code
    assert world.ledger.calls() == before


def test_a_limited_person_decides_their_own_and_a_reader_is_offered_nothing(world, visit):
    reader = visit(world.ledger, Access("rita", read_only=True))
    assert 'method="post"' not in crawl(reader)

    visit(world.ledger, Access("nora", scopes=NORTH, tools="book")).decide(world.waiting, "approve")

    assert world.ledger.call(world.waiting.id).approved_by == "nora"


@pytest.mark.parametrize("limits", [{"scopes": []}, {"tools": []}])
def test_an_empty_list_allows_nothing(world, visit, limits):
    person = visit(world.ledger, Access("new", **limits))

    assert "hall" not in crawl(person)
    assert person.get("/conversation?id=mine").status_code == 404


def test_a_total_over_all_tenants_is_not_shown_to_one_tenants_staff(world, visit):
    path = f"/calls/{world.waiting.id}"

    own = visit(world.ledger, Access("nora", scopes=NORTH)).read(path)

    assert "everybody: 361" in visit(world.ledger).read(path)
    assert "everybody" not in own
    assert "price per venue: 300" in own


def test_figures_are_narrowed_to_tools_and_withheld_from_scopes(ledger_url, visit):
    traffic = Traffic(ledger_url)
    traffic.send(9)
    traffic.send(1, "ord_8")
    traffic.break_down(tool="track_order")
    Watcher(traffic.ledger).check()

    by_tool = visit(traffic.ledger, Access("a", tools=[get_order]))
    by_scope = visit(traffic.ledger, Access("b", scopes={"customer_id": "c_ann"})).get("/")

    assert "began to fail" in visit(traffic.ledger).read("/")
    assert "10.0% 1 of 10 lookups" in by_tool.read("/")
    assert "track_order" not in by_tool.read("/")
    assert "changed" not in by_tool.read("/")
    assert "0 of 0 lookups" in by_tool.read("/?tool=track_order")
    assert not any(text in words(by_scope) for text in ("%", "lookups", "track_order"))


def test_behind_https_the_cookie_is_secure_and_stays_under_the_mount(shop, maria, is_deployed):
    call = shop.ask(amount=150)

    page = maria.get(f"/calls/{call.id}")

    (cookie,) = maria.cookies.jar
    assert cookie.secure == is_deployed
    assert form(page, "approve")[0] == f"{cookie.path}calls/{call.id}/approve"
