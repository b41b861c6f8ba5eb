import json
from datetime import date, datetime
from decimal import Decimal
from typing import Literal

import pytest
from pydantic import BaseModel

from groundcall import Agent, tool
from groundcall.core.errors import UsageError
from groundcall.evals import CallPattern, Case, evaluate, read_cases
from groundcall.testing import ScriptedModel, call


class Parcel(BaseModel):
    weight: float
    fragile: bool = False


@tool(effect="write")
def ship(
    code: str = "",
    price: Decimal | None = None,
    count: int = 1,
    speed: Literal["slow", "express"] = "slow",
    day: date | None = None,
    at: datetime | None = None,
    parcels: list[Parcel] | None = None,
    tags: set[str] | None = None,
):
    """Ship parcels."""


@tool(effect="read")
def track():
    """Track parcels."""


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **options):
        (tmp_path / "cases.yaml").write_bytes(text.encode(encoding))
        return read_cases(tmp_path / "cases.yaml", Agent(ScriptedModel(), tools=[ship, track], **options))

    return read


def expecting(arguments):
    return f"- user: Hi\n  expect:\n    - ship: {arguments}\n"


WHOLE = """\
scope: {shop: es, customer: 17}
forbid: [ship: {speed: express}]
cases:
  - name: two turns  # A comment.
    user:
      - Ship it to Cádiz
      - yes
    scope: {customer: 007}
    expect:
      - track
      - ship:
          code: A1
    status: [completed, needs_input]
  - user: Hello
"""


def test_a_case_adds_to_the_settings_of_the_file(read):
    first, second = read(WHOLE)

    assert (first.name, first.line, first.user) == ("two turns", 4, ("Ship it to Cádiz", "yes"))
    assert first.expect == (CallPattern("track"), CallPattern("ship", {"code": "A1"}))
    assert first.status == ("completed", "needs_input")
    assert (first.scope, second.scope) == ({"shop": "es", "customer": "007"}, {"shop": "es", "customer": 17})
    assert (second.name, second.forbid) == ("case 2", (CallPattern("ship", {"speed": "express"}),))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_reads_the_same(read, encoding):
    assert read(WHOLE.replace("\n", "\r\n"), encoding) == read(WHOLE)


@pytest.mark.parametrize("indent", [None, 2, "\t"])
def test_json_is_read(read, indent):
    given = [{"user": "Ship 📦 a/b", "expect": [{"ship": {"price": 1e-7, "code": "7"}}]}]

    [case] = read(json.dumps(given, indent=indent))

    assert case.user == ("Ship 📦 a/b",)
    assert case.expect[0].arguments == {"price": Decimal("1e-7"), "code": "7"}


@pytest.mark.parametrize("header", ["", "%YAML 1.1\n---\n"])
@pytest.mark.parametrize(
    "text", ["no", "on", "True", "007", "1.10", "12", "1e3", "0x1F", "1_000", "12:30", "2027-01-31", ".inf"]
)
def test_text_stays_as_it_is_written(read, header, text):
    [case] = read(f"{header}- name: {text}\n  user: {text}\n  expect:\n    ship:\n      code: {text}\n")

    assert (case.name, case.user, case.expect[0].arguments) == (text, (text,), {"code": text})


@pytest.mark.parametrize(
    ("written", "same", "other"),
    [
        ("{price: 1.10}", {"price": "1.1"}, {"price": "1.11"}),
        ("{price: '60.00'}", {"price": 60}, {"price": 6}),
        ("{price: null}", {}, {"price": 0}),
        ("{code: 1.10}", {"code": "1.10"}, {"code": "1.1"}),
        ("{code: 007}", {"code": "007"}, {"code": "7"}),
        ("{count: 007}", {"count": 7}, {"count": 70}),
        ("{speed: slow}", {}, {"speed": "express"}),
        ("{day: 2027-01-31}", {"day": "2027-01-31"}, {"day": "2027-01-30"}),
        ("{at: '2027-01-31T12:00+01:00'}", {"at": "2027-01-31T11:00:00Z"}, {"at": "2027-01-31T12:00:00Z"}),
        ("{parcels: [{weight: 2}]}", {"parcels": [{"weight": 2.0}]}, {"parcels": [{"weight": 2}] * 2}),
        ("{tags: [b, a]}", {"tags": ["a", "b"]}, {"tags": ["a"]}),
    ],
)
def test_an_argument_is_compared_as_the_tool_types_it(read, written, same, other):
    model = ScriptedModel([call(ship, **same), "Done.", call(ship, **other), "Done."])

    [scores] = evaluate(Agent(model, tools=[ship]), read(expecting(written)), repeats=2, concurrency=1)

    assert [trial.calls[0].status for trial in scores.trials] == ["ok", "ok"]
    assert [trial.passed for trial in scores.trials] == [True, False]


def test_anchors_and_merges_share_settings(read):
    first, second = read("- &first {name: a, user: Hi, scope: {id: 1}}\n- <<: *first\n  name: b\n")

    assert (second.name, second.user, second.scope) == ("b", first.user, {"id": 1})


def test_an_object_is_a_message_only_for_an_agent_with_typed_input(read):
    text = "- user: {weight: 1.5}\n"

    assert read(text, input=Parcel)[0].user == ({"weight": 1.5},)
    with pytest.raises(UsageError, match="must be text"):
        read(text)


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("- user: Hi\n  expcet: [track]\n", 2, "Did you mean 'expect'?"),
        ("case:\n  - user: Hi\n", 1, "Did you mean 'cases'?"),
        ("- user: Hi\n  expect:\n    - track\n    - shipp\n", 4, "no tool 'shipp'. Did you mean 'ship'?"),
        ("- user: Hi\n  forbid:\n    - trak: {}\n", 3, "Did you mean 'track'?"),
        ("- user: Hi\n  expect:\n    - ship:\n        cod: A\n", 4, "no such argument. Did you mean 'code'?"),
        (expecting("{parcels: [{wieght: 1}]}"), 3, "Did you mean 'weight'?"),
        (expecting("{speed: expres}"), 3, "Did you mean 'express'?"),
        (expecting("{parcels: [{fragile: no}]}"), 3, "true or false"),
        (expecting("{count: 1.5}"), 3, "a whole number"),
        (expecting("{count: 1,000}"), 3, "quote a value that has a comma"),
        (expecting("\n        price: 1,50"), 4, "a number such as"),
        (expecting("\n        price: $5"), 4, "a number such as"),
        (expecting("{price: 5 EUR}"), 3, "a number such as"),
        (expecting("{code: \xa0A1}"), 3, "no-break space"),
        ("- user: Hi\n  \xa0status: failed\n", 2, "no-break space"),
        (expecting("{code:A1}"), 3, "a space after each colon"),
        (expecting("{day: 01/02/2027}"), 3, "not a date"),
        (expecting("{tags: a}"), 3, "a list"),
        (expecting("\n        code: #W12"), 4, "starts with #"),
        (expecting("{code: \u201cA1\u201d}"), 3, "Curly quotes"),
        (expecting("A1"), 3, "Write a call as"),
        ("- user: Hi\n  expect:\n    - tool: ship\n      arguments: {}\n", 3, "Write a call as"),
        ("- user: Hi\n  status: complete\n", 2, "Did you mean 'completed'?"),
        ("- user: Hi\n  expect:\n    - ship:\n      code: A\n", 4, "Indent an argument further"),
        ("- user: Hi\n  expect:\n    - track\n    status: completed\n", 4, "Check the indentation"),
        ("- user: Hi\n  expect:\n  ship: {}\n", 2, "has no value"),
        ("cases:\n  - user: Hi\nstatus: failed\n", 3, "belongs in a case"),
        ("- user: Hi\n\tstatus: failed\n", 2, "tabs"),
        ("- user:\n    - Hi\n      - Ship it\n", 2, "indented too far"),
        ("- user: Hi\n- expect: [track]\n", 2, "no message from the user"),
        ("- user: Ship order #1042 today\n", 1, "drops #1042"),
        ("- user:\n    - Note: ship it\n", 2, "in quotes"),
        ("- user: Note: ship it\n", 1, "in single quotes"),
        ("- user: !urgent ship it\n", 1, "for a tag"),
        ("- user: Hi\n  status: failed\n  user: Ho\n", 3, "already set on line 1"),
        ("- &a {name: a, user: Hi}\n- <<: *a\n  name: b\n  name: c\n", 4, "already set on line 3"),
        ("- &a {name: a, user: Hi}\n- <<: *a\n  name: b\n  user: ' '\n", 4, "This is empty"),
        ("- user: Hi\n  scope: !mine {id: 1}\n", 2, "for a tag"),
        ("- user: {{name}}\n", 1, "A name is plain text"),
        ("- user: Hi\n  <<: defaults\n", 2, "mapping"),
        ("- {name: a, user: Hi}\n- {name: a, user: Ho}\n", 2, "line 1 is also called 'a'"),
        ("- user: Hi\n  scope: {version: 1.10}\n", 2, "Write 1.1 for the number, or '1.10'"),
        ("- user: Hi\n  scope: {customer:c_17}\n", 2, "a space after the colon"),
        ("- user: Hi\n  expect: ship\n  forbid: ship\n", 2, "both expected and forbidden"),
        ("- user: Hi\n  results: {track: 1}\n", 2, "a read"),
        ("- user: Hi\n---\n- user: Ho\n", 2, "another document"),
        ("- user: Hi\n- Ship it\n", 2, "A case is lines"),
    ],
)
def test_a_mistake_gives_its_line_and_its_cause(read, text, line, cause):
    with pytest.raises(UsageError) as error:
        read(text)

    assert f"cases.yaml, line {line}" in str(error.value)
    assert cause in str(error.value)


def bomb(step):
    levels = "".join(f"  a{n}: &a{n} {step.format(', '.join([f'*a{n - 1}'] * 9))}\n" for n in range(1, 12))
    return f"scope:\n  a0: &a0 {{x: 1}}\n{levels}cases: [user: Hi]\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no list of cases"),
        ("cases: []", "no list of cases"),
        (bomb("[{}]"), "500,000 values"),
        (bomb("{{<<: [{}]}}"), "500,000 values"),
        ("- &loop {user: Hi, scope: {again: *loop}}", "30 levels"),
        ("- &loop {<<: *loop}", "30 levels"),
        ("[" * 1000, "nested more than 30 deep"),
        ("#" * 5_000_001, "over 5,000,000 bytes"),
    ],
    ids=range(8),
)
def test_a_file_with_no_cases_or_past_a_limit_is_refused(read, text, cause):
    with pytest.raises(UsageError, match=cause):
        read(text)


def test_another_encoding_is_named(read):
    with pytest.raises(UsageError, match="Save it as UTF-8"):
        read(WHOLE, "cp1252")


def test_a_case_made_in_python_does_not_take_text_for_its_letters():
    with pytest.raises(UsageError, match="tuples"):
        Case(name="greeting", user="Hello")
