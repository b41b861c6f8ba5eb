import pytest

from groundcall import Agent, tool
from groundcall.audit import audit, read_logs
from groundcall.audit.report import Tally
from groundcall.testing import ScriptedModel, call
from tests.audit.logs import called, found, lines, record, refund, run, said, user


def nowhere(*values):
    return [("unmentioned", value) for value in values]


def test_each_identifier_has_one_of_three_origins(tmp_path):
    report, _ = run(tmp_path, lines(refund()))

    assert report.identifiers == Tally(verified=1, copied=1, unmentioned=1)
    assert report.in_writes == Tally(verified=1, unmentioned=1)
    [finding] = report.findings
    assert (finding.message_index, finding.argument, finding.executed) == (3, "order_id", True)


@pytest.mark.parametrize(
    "before",
    [
        said("It is probably ord_7001."),
        called("search", "Error: try ord_7001"),
        called("search", {"error": "no", "near": "ord_7001"}),
        user("It is ord_70012"),
    ],
)
def test_the_model_an_error_or_a_longer_token_vouches_for_nothing(tmp_path, before):
    assert found(tmp_path, record(before, called("refund", order_id="ord_7001"))) == nowhere("ord_7001")


def test_a_text_file_of_the_users_is_an_origin_as_it_is_for_the_gate(tmp_path):
    source = {"type": "text", "media_type": "text/plain", "data": "Invoice for ord_7001"}
    attached = user([{"type": "text", "text": "Refund this"}, {"type": "document", "source": source}])
    refunds = called("refund", order_id="ord_7001") + called("refund", order_id="ord_7002")

    assert found(tmp_path, record(attached, refunds)) == nowhere("ord_7002")


def test_a_nested_agent_is_not_blamed_for_what_its_task_gave_it(ledger_path):
    @tool(effect="read")
    def look(order_id: str) -> str:
        """Look at an order."""
        return "Shipped."

    script = [call(look, order_id="ord_7001"), call(look, order_id="ord_7002"), "Shipped."]
    helper = Agent(ScriptedModel(script), tools=[look], ledger=ledger_path).as_tool("helper", "Looks.")
    model = ScriptedModel([call(helper, task="Find ord_7001"), "Shipped."])
    Agent(model, tools=[helper], ledger=ledger_path).run("Where is ord_7001?")

    assert [each.value for each in audit(read_logs([ledger_path])).findings] == ["ord_7002"]


def test_a_write_does_not_vouch_for_what_it_echoes(tmp_path):
    first, second = (called("send_email", "Sent to a@b.co", to="a@b.co", body=body) for body in "xy")
    assert found(tmp_path, record(first, second)) == nowhere("a@b.co", "a@b.co")


@pytest.mark.parametrize(("result", "verified"), [({"total": 5}, 1), ([], 0), ("No such order.", 0)])
def test_a_read_verifies_its_argument_only_if_it_found_something(tmp_path, result, verified):
    log = record(user("o_12"), called("get", result, order_id="o_12"), called("refund", order_id="o_12"))
    assert run(tmp_path, lines(log))[0].in_writes == Tally(verified=verified, copied=1 - verified)


@pytest.mark.parametrize(
    ("value", "result", "flagged"),
    [
        ("#W4410233", {"total": 5}, False),
        ("#W4410233", "Error: not found", True),
        ("#W4410233", "null", True),
        ("#4410233", {"total": 5}, False),
        ("#4410233", "Error: not found", True),
        ("4410233", "Error: not found", False),
    ],
)
def test_the_result_tells_whether_a_respelling_was_right(tmp_path, value, result, flagged):
    log = record(user("Order 4410233"), called("get_order", result, order_id=value))
    assert found(tmp_path, log) == nowhere(value) * flagged


@pytest.mark.parametrize("packed", ['["i_1", "i_2"]', "i_1, i_2", "['i_1', 'i_2']", ["i_1", "i_2"]])
def test_a_list_packed_into_a_string_is_judged_by_its_elements(tmp_path, packed):
    assert found(tmp_path, record(user("i_1"), called("price", item_ids=packed))) == nowhere("i_2")


def test_references_are_learned_and_free_text_is_not(tmp_path):
    def trip(name, used, id):
        hotels = called("list_hotels", [name])
        return record(user("A hotel"), hotels, called("rate", hotel=used, mood=f"calm {id}"), id=id)

    invented = trip("Old Mill", "Grand Palace", "bad")
    usual = [trip(f"Inn {letter}", f"Inn {letter}", letter) for letter in "abcdef"]

    assert found(tmp_path, invented) == []
    assert found(tmp_path, invented, *usual) == nowhere("Grand Palace")
    assert found(tmp_path, *usual, invented, last=1) == nowhere("Grand Palace")
    assert found(tmp_path, invented, identifiers=["rate.hot*"]) == nowhere("Grand Palace")
    assert found(tmp_path, invented, *usual, ignore=["hotel"]) == []


def test_dates_amounts_and_secrets_are_not_identifiers(tmp_path):
    logs = [
        record(
            user(f"2024-05-0{n} {n}0 pw{n}x"),
            called("pay", on=f"2024-05-0{n}", sum=n * 10, password=f"pw{n}x"),
        )
        for n in range(1, 9)
    ]
    assert found(tmp_path, *logs, record(called("pay", on="2030-01-01", sum=77, password="new1"))) == []


def test_the_scope_and_the_instructions_count_as_given(tmp_path):
    call = called("get_user", user_id="u_55")
    assert found(tmp_path, record(call)) == nowhere("u_55")
    assert found(tmp_path, record(call, scope={"user": "u_55"})) == []
    assert found(tmp_path, record(call, customer="u_55"), scope_from=["customer"]) == []
    assert found(tmp_path, record(call), instructions="You serve u_55.") == []


def test_a_long_conversation_gives_the_same_origins_through_its_index(tmp_path):
    filler = [called("list_things", {"thing": f"t_{n}x"}) for n in range(200)]
    told = user("Pay GB29 NWBK 6016 1331 9268 19 for 東京")
    asked = called("pay", thing_ids=["t_3x", "t_3", "GB29NWBK60161331926819", "東京", "T_199X"])
    assert found(tmp_path, record(told, *filler, asked)) == nowhere("t_3")


def test_last_counts_calls_and_can_start_inside_a_conversation(tmp_path):
    report, _ = run(tmp_path, lines(refund("a"), refund("b"), refund("c")), last=3)

    assert (report.calls, report.calls_in_log, report.conversations) == (3, 6, 2)
    assert [each.conversation for each in report.findings] == ["b", "c"]


FAILED = called("refund_order", "Error: too late", order_id="o_1")


@pytest.mark.parametrize(
    ("middle", "reply", "kind"),
    [
        (FAILED, "Your order has been refunded.", "false_success"),
        (FAILED, "Sorry, it has been shipped and I could not refund it.", None),
        (FAILED + called("refund_order", order_id="o_1"), "Your order has been refunded.", None),
        (FAILED + called("cancel_order", order_id="o_1"), "Your order has been cancelled.", None),
        (FAILED + called("cancel_order", order_id="o_1"), "Your order has been refunded.", "false_success"),
        (
            called("refund_order", {"status": "pending", "message": "Waits."}),
            "I've refunded it.",
            "false_success",
        ),
        (FAILED, "The refund went through.", "false_success"),
        ([], "I have refunded your order.", "claim_without_write"),
        ([], "I have created a summary for you.", None),
        ([], "Once I have refunded your order, you will get an email.", None),
        (called("get_order", order_id="o_1"), "That order has been cancelled.", None),
        (called("refund_order", order_id="o_1"), "I have refunded your order.", None),
    ],
)
def test_claims(tmp_path, middle, reply, kind):
    kinds = [each for each, _ in found(tmp_path, record(user("Refund o_1"), middle, said(reply)))]
    assert kinds == ([kind] if kind else [])


def test_tools_can_be_declared_writes_or_reads(tmp_path):
    def log(tool):
        return record(called(tool), said("I have sent it."))

    assert found(tmp_path, log("zap")) == [("claim_without_write", "I have sent it")]
    assert found(tmp_path, log("zap"), writes=["z*"]) == []
    assert found(tmp_path, log("send"), reads=["send"]) == [("claim_without_write", "I have sent it")]


def test_a_repeat_is_the_same_write_with_none_to_its_record_between(tmp_path):
    told = user("o_1")
    first, again = called("refund", order_id="o_1", sum=60), called("refund", sum=60.0, order_id="o_1")

    assert found(tmp_path, record(told, first, again)) == [("repeated_write", None)]
    assert found(tmp_path, record(told, first, called("charge", order_id="o_1"), again)) == []
    assert found(tmp_path, record(told, called("refund", "Error", order_id="o_1", sum=60), again)) == []


@pytest.mark.parametrize(
    ("tool", "is_write"),
    [
        ("transfer_tokens", True),
        ("void_invoice", True),
        ("transferToAccount", True),
        ("transfer_to_billing_agent", False),
        ("get_refund", False),
    ],
)
def test_a_name_says_whether_a_tool_writes(tmp_path, tool, is_write):
    report, _ = run(tmp_path, lines(record(user("Go on"), called(tool))))
    assert (tool in report.write_tools) is is_write
