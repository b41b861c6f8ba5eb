from typing import Annotated

import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundcall.core.errors import UsageError
from groundcall.grounding.source import Mentioned, Source, Unchecked
from groundcall.selection import check_tools
from groundcall.tools.tool import Tool, tool

TEXT, FLAG = {"type": "string"}, {"type": "boolean"}
GOOD = "Shows where a parcel is and when it should arrive."
orders = Source("order", find=lambda value: value, key=str)


def define(name="track", description=GOOD, extra=None, **properties):
    parameters = {"type": "object", "properties": properties, **(extra or {})}
    return {"name": name, "description": description, "parameters": parameters}


def said(description):
    return TEXT | {"description": description}


def found(*definitions, **options):
    return [(f.rule, f.level, *f.arguments) for f in check_tools(definitions, **options)]


def test_good_catalog_is_quiet():
    @tool(effect="read")
    def get_order(order_id: str) -> None:
        """Look up one order, with its items and status."""

    @tool(effect="read")
    def list_orders(limit: int = 10) -> None:
        """The customer's latest orders, newest first."""

    @tool(effect="write")
    def cancel_order(order_id: Annotated[str, orders]) -> None:
        """Stop an order that has not shipped. For recurring plans, use cancel_subscription."""

    @tool(effect="write")
    def cancel_subscription() -> None:
        """End the monthly plan when the paid period is over."""

    @tool(effect="write")
    def send_receipt(order_ids: list[Annotated[str, orders]], email: Annotated[str, Mentioned]) -> None:
        """Mail the receipts of paid orders to an address that the user gave."""

    assert found(get_order, list_orders, cancel_order, cancel_subscription, send_receipt) == []


@pytest.mark.parametrize(
    ("description", "expected"),
    [
        (None, ("missing-description", "error")),
        (" \n", ("missing-description", "error")),
        ("TODO", ("vague-description", "warning")),
        ("Tracks parcels.", ("vague-description", "warning")),
        ("A helper function that handles various things.", ("vague-description", "warning")),
        ("This tool is used to track a parcel.", ("vague-description", "note")),
    ],
)
def test_description(description, expected):
    assert found(define("track_parcel", description)) == [expected]


def test_description_in_another_script_is_not_vague():
    assert found(define(description="查询包裹的位置")) == []


def test_vague_parameter_needs_an_explanation_somewhere():
    assert found(define(data=TEXT, city=TEXT)) == [("vague-parameter", "warning", "data")]
    assert found(define(data=said("The label's text."), mode={"enum": ["fast", "exact"]})) == []
    assert found(define(description=f"{GOOD}\nmode: fast or exact", mode=TEXT)) == []


@pytest.mark.parametrize(
    "pair",
    [
        {"cancel_order": "Stop an unshipped purchase.", "cancel_subscription": "End a monthly plan."},
        {"get_user": "One account by its id.", "fetchUserInfo": "The profile of a member."},
        {"direct_flights": "Nonstop flights between cities.", "one_stop": "Nonstop flights between cities."},
    ],
)
def test_confusable_pair_is_one_finding_until_one_names_the_other(pair):
    (first, text), (second, other_text) = pair.items()
    (finding,) = check_tools([define(first, text), define(second, other_text)])
    assert (finding.rule, finding.tools) == ("confusable-tools", (first, second))
    assert found(define(first, f"{text} Compare {second}."), define(second, other_text)) == []


def test_descriptions_from_one_template_are_not_confusable():
    text = "Returns the stored {} with all fields, history, owner, tags, attachments, links and audit trail."
    assert found(*(define(f"get_{noun}", text.format(noun)) for noun in ("ticket", "invoice"))) == []


@pytest.mark.parametrize(
    "definition",
    [
        define(on=FLAG, off=FLAG),
        define(include_drafts=FLAG, exclude_drafts={"anyOf": [FLAG, {"type": "null"}]}),
        define(description=f"{GOOD} Provide either code or url, not both.", code=TEXT, url=TEXT, note=TEXT),
        define(code=said("Cannot be used together with `url`."), url=said("Mutually exclusive with code.")),
        define(code=TEXT, url=TEXT, extra={"oneOf": [{"required": ["code"]}, {"required": ["url"]}]}),
        define(code=TEXT, url=TEXT, extra={"not": {"required": ["code", "url"]}}),
    ],
)
def test_exclusive_parameters(definition):
    pair = list(definition["parameters"]["properties"])[:2]
    assert found(definition) == [("exclusive-parameters", "warning", *pair)]


@pytest.mark.parametrize(
    "text", ["Ignored if zip is false.", "If set, zip means arrival instead of departure.", "Either a or b."]
)
def test_parameters_that_only_depend_on_each_other_are_fine(text):
    assert found(define(code=said(text), zip=FLAG)) == []


def test_write_that_takes_identifiers_on_trust():
    def pay(order_id: Annotated[str, Unchecked], payee: str, sku: Annotated[str, orders], memo: str) -> None:
        """Send the money owed for a purchase."""

    assert found(tool(pay, effect="write")) == [("unverified-identifier", "warning", "order_id", "payee")]
    assert found(tool(pay, effect="read")) == []


def test_source_for_an_object_covers_its_fields():
    flight = {"type": "object", "properties": {"flight_number": TEXT}}
    schema = define(flights={"type": "array", "items": flight})["parameters"]

    def book(**ground):
        return Tool.from_schema("book", GOOD, schema, lambda **_: None, effect="write", ground=ground)

    assert found(book()) == [("unverified-identifier", "warning", "flights[].flight_number")]
    assert found(book(**{"flights[]": orders})) == []


def test_plain_definition_is_a_write_by_its_annotation_or_else_its_verb():
    note = [("unverified-identifier", "note", "order_id")]
    assert found(define("refund_order", order_id=TEXT)) == note
    assert found(define("get_refund", order_id=TEXT)) == []
    assert found(define("frob", order_id=TEXT) | {"annotations": {"readOnlyHint": False}}) == note
    assert found(define("refund_order", order_id=TEXT) | {"annotations": {"readOnlyHint": True}}) == []
    lookup = define("list_orders", "The latest purchases.")
    assert found(define("refund_order", order_id=said("From list_orders.")), lookup) == []


def test_strict_limits_are_those_of_the_provider():
    wide = define(**{f"field_{number}": TEXT for number in range(30)})
    (finding,) = check_tools([wide])
    assert finding.rule == "not-strict"
    assert "Anthropic" in finding.problem
    assert found(wide, provider="openai") == []


def test_object_without_a_shape():
    assert found(define(filters={"type": "object"})) == [("not-strict", "warning", "filters")]
    assert found(define(labels={"type": "object", "additionalProperties": TEXT})) == []


def test_errors_come_first_and_do_not_hide_other_tools():
    broken = define("broken", "Has a typo in a type.", count={"type": "int"})
    rules = [rule for rule, *_ in found(define(data=TEXT), broken, define(), define("a b", "Spaced out."))]
    assert rules == ["duplicate-name", "invalid-name", "invalid-schema", "vague-parameter"]


def test_too_many_tools_is_only_a_note_where_they_are_searched():
    tools = [define(f"tool_{number}", f"About topic{number}.") for number in range(21)]
    assert found(*tools[:20]) == []
    assert found(*tools) == [("too-many-tools", "warning")]
    assert found(*tools, searched=True) == [("too-many-tools", "note")]


def test_ignore_takes_a_rule_or_a_rule_for_one_tool():
    tools = define("a", None), define("b", None)
    assert found(*tools, ignore=["missing-description"]) == []
    assert [f.tools for f in check_tools(tools, ignore=["missing-description:a"])] == [("b",)]
    with pytest.raises(UsageError, match="no rule 'missing'"):
        check_tools(tools, ignore=["missing"])


KEYWORDS = "type properties items anyOf oneOf not required $ref enum description additionalProperties a_id"
SCHEMAS = st.recursive(
    st.sampled_from([None, True, 1, "", "#", "object", "array", "boolean", "a_id"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYWORDS.split()), inner),
    max_leaves=10,
)


@given(SCHEMAS, SCHEMAS, st.text())
def test_any_schema_gives_findings_that_say_what_to_change(one, other, text):
    assert all(finding.fix for finding in check_tools([define("send", text, a_id=one, b=other)]))


@pytest.mark.parametrize("name", ["order_id", "description"])
def test_parameters_without_their_object_are_an_error(name):
    bare = {"name": "track", "description": GOOD, "parameters": {name: TEXT}}
    assert found(bare) == [("invalid-schema", "error")]
    assert found(bare, ignore="invalid-schema") == []
