"""A conversation never gets stuck, however long it is and whatever a provider refuses in it."""

import itertools
import json
from typing import Annotated

import pytest

from groundcall import Agent, Attachment, Mentioned, ModelError, tool
from groundcall.testing import ScriptedModel
from groundcall.testing import call as scripted_call
from tests.support.providers import FORMATS, PNG, ProviderServer, call, error

each_format = pytest.mark.parametrize("format", FORMATS)


@tool(effect="read")
def read_log(lines: int) -> list[str]:
    """Read the log."""
    return [f"line {n} of the log says that all is well" for n in range(lines)]


@tool(effect="write")
def close_ticket(ticket: Annotated[str, Mentioned]) -> str:
    """Close a ticket."""
    return "closed"


def without_cache_marks(history):
    marks = ', "cache_control": {"type": "ephemeral"}'
    return json.loads(json.dumps(history).replace(marks, ""))


@each_format
@pytest.mark.parametrize("max_context", [None, 4_500])
def test_a_thousand_messages_fit_a_small_context(format, max_context, ledger_path):
    steps = [step for _ in range(250) for step in (call("read_log", {"lines": 12}), "All is well.")]
    steps += [call("close_ticket", {"ticket": "TCK-77120"}), "Closed."]
    with ProviderServer(steps, reasoning=True, context=6_000) as server:
        agent = Agent(
            server.model(format), tools=[read_log, close_ticket], ledger=ledger_path, max_context=max_context
        )
        agent.run("This is about TCK-77120. How is the log?", conversation="long")
        for n in range(249):
            assert agent.run(f"And now, number {n}?", conversation="long").text == "All is well."
        run = agent.run("Close that ticket", conversation="long")

    assert [receipt.arguments for receipt in run.receipts] == [{"ticket": "TCK-77120"}]
    assert "TCK-77120" not in "".join(server.requests[-2].user_texts)
    assert len(agent.ledger.messages("long")) == 1004
    assert len(server.refused) <= (0 if max_context else 3), server.refused
    sent = [without_cache_marks(request.history) for request in server.requests]
    extending = [after[: len(before)] == before for before, after in itertools.pairwise(sent)]
    assert sum(extending) / len(extending) >= 0.85


@each_format
def test_another_process_sends_the_same_window(format, ledger_path):
    with ProviderServer(lambda _: "Noted. " * 100, context=2_000) as server:
        for n in range(30):
            Agent(server.model(format), ledger=ledger_path).run(f"Remark {n}", conversation="c")

    assert len(server.refused) == 1


@each_format
def test_one_result_that_is_too_long_is_cut(format):
    with ProviderServer([call("read_log", {"lines": 900}), "All is well."], context=2_000) as server:
        run = Agent(server.model(format), tools=[read_log]).run("How is the log?")

    assert run.text == "All is well."
    assert "Shortened for lack of room" in server.requests[-1].results[0]
    assert len(run.calls[0].result) == 900


def test_a_turn_that_outgrows_the_limit_keeps_every_call_and_cuts_each_result_once():
    model = ScriptedModel(
        [*(scripted_call(read_log, lines=lines) for lines in range(30, 50)), "All is well."]
    )
    Agent(model, tools=[read_log], max_context=2_000).run("How is the log?")

    before, last = (
        [message for message in request.messages if message.answers] for request in model.requests[-2:]
    )
    assert [json.loads(result.answers.arguments)["lines"] for result in last] == list(range(30, 50))
    assert {len(json.loads(result.text)["begins"]) for result in last[:-1]} == {300}
    assert all(earlier is later for earlier, later in zip(before[:-1], last, strict=False))


@each_format
def test_a_prompt_that_can_never_fit_raises_and_costs_the_conversation_nothing(format):
    with ProviderServer(["Hello, Ada.", "Yes."], context=2_000) as server:
        agent = Agent(server.model(format))
        agent.run("I am Ada", conversation="c")
        with pytest.raises(ModelError) as raised:
            agent.run("word " * 10_000, conversation="c")

        assert raised.value.kind == "too_long"
        assert agent.run("Still there?", conversation="c").text == "Yes."
    assert server.requests[-1].user_texts[0] == "I am Ada"


@each_format
def test_a_refused_image_is_set_aside(format):
    with ProviderServer(["I cannot see it.", "Yes."]) as server:
        agent = Agent(server.model(format))
        broken = Attachment("image/png", data=b"not an image")
        first = agent.run("Look", conversation="c", attachments=[broken])
        second = agent.run("This one?", conversation="c", attachments=[Attachment("image/png", data=PNG)])

    assert (first.text, second.text) == ("I cannot see it.", "Yes.")
    assert "cannot be shown" in server.requests[-1].user_texts[0]
    assert server.requests[-1].files == [("image/png", PNG)]


def test_a_file_is_not_blamed_for_an_error_that_remains_without_it():
    with ProviderServer([error(400, "Bad."), error(400, "Bad."), "I see."]) as server:
        agent = Agent(server.model())
        with pytest.raises(ModelError) as raised:
            agent.run("Look", attachments=[Attachment("image/png", data=PNG)])
        agent.resume(raised.value.run.id)

    assert server.requests[-1].files == [("image/png", PNG)]


@pytest.mark.parametrize("format", ["chat", "responses"])
def test_the_message_after_a_filtered_one_works(format):
    with ProviderServer(["Hello.", "At six."], filtered="rude word") as server:
        agent = Agent(server.model(format))
        agent.run("I am Ada", conversation="c")
        with pytest.raises(ModelError) as raised:
            agent.run("A rude word", conversation="c")

        assert raised.value.kind == "filtered"
        assert agent.run("When do you close?", conversation="c").text == "At six."
    assert server.requests[-1].user_texts[0] == "I am Ada"


def test_a_filter_that_objects_to_an_old_message_is_got_past():
    with ProviderServer(["Hello.", "At six."]) as server:
        agent = Agent(server.model("chat"))
        agent.run("A rude word", conversation="c")
        server.filtered = "rude word"
        for _ in range(2):
            with pytest.raises(ModelError):
                agent.run("When do you close?", conversation="c")

        assert agent.run("When do you close?", conversation="c").text == "At six."


@each_format
def test_a_tool_can_return_an_image(format):
    @tool(effect="read")
    def chart() -> dict:
        """Draw the sales."""
        return {"title": "Sales", "pictures": [Attachment("image/png", data=PNG)]}

    with ProviderServer([call("chart"), "They are rising."]) as server:
        Agent(server.model(format), tools=[chart]).run("How are sales?")

    assert server.requests[-1].files == [("image/png", PNG)]


def test_instructions_are_written_for_each_run_under_one_version():
    model = ScriptedModel([scripted_call(close_ticket, ticket="TCK-1001"), "Closed.", "Hello."])
    agent = Agent(model, tools=[close_ticket], instructions=lambda ctx: f"The ticket is {ctx.deps}.")

    first, second = agent.run("Close it", deps="TCK-1001"), agent.run("Hi", deps="TCK-2002")

    assert [request.instructions for request in model.requests[1:]] == [
        "The ticket is TCK-1001.",
        "The ticket is TCK-2002.",
    ]
    assert len(first.receipts) == 1
    assert first.prompt_version == second.prompt_version
