import json
import os
import sys
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from groundcall.cli.zones import find_zone, suggest_zones
from tests.support.dialogue import groundcall
from tests.support.providers import KEY, ProviderServer, call, error


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def time_in(zone):
    return call("get_current_time", {"timezone": zone})


@pytest.mark.parametrize(
    ("value", "zones"),
    [
        ("europe/madrid", ["Europe/Madrid"]),
        ("America/New York", ["America/New_York"]),
        ("Europe/Seville", ["Europe/Madrid"]),
        ("Europe/Munich", ["Europe/Berlin"]),
        ("Malaga, Spain", ["Europe/Madrid"]),
        ("東京", ["Asia/Tokyo"]),
        ("Sevilla", ["Europe/Madrid"]),
        ("München", ["Europe/Berlin"]),
        ("Bombay", ["Asia/Kolkata"]),
        ("Москва", ["Europe/Moscow"]),
        ("Venezia", ["Europe/Rome"]),
        ("Key West", ["America/New_York"]),
        ("La Valette, Malta", ["Europe/Malta"]),
        ("Perth, Scotland", ["Europe/London"]),
        ("Vila Nova", ["Africa/Luanda", "America/Maceio"]),
        ("India", ["Asia/Kolkata"]),
        ("Paris", ["Europe/Paris"]),
        ("Paris, Texas", ["America/Chicago"]),
        ("Springfield", ["America/Chicago", "America/New_York", "America/Los_Angeles"]),
        ("Springfield, MA", ["America/New_York"]),
        ("America/Springfield_Oregon", ["America/Los_Angeles"]),
        ("Washington", ["America/Los_Angeles", "America/New_York"]),
        *((nothing, []) for nothing in ["Asia/Seville", "Europe/Sevile", "IST", "", "/", "../../etc/passwd"]),
    ],
)
def test_what_a_zone_resolves_to(value, zones):
    assert [zone.id for zone in find_zone(value)] == zones


@pytest.mark.parametrize("value", ["Asia/Seville", "Europe/Sevile"])
def test_a_near_miss_is_only_suggested(value):
    assert [zone.id for zone in suggest_zones(value)] == ["Europe/Madrid"]


def test_seville_gets_the_time_of_madrid():
    with ProviderServer([time_in("Europe/Seville"), "It is late."]) as server:
        code, out, err = groundcall("ask", "Time", "in", "Seville?", env=server.env)

    assert (code, out) == (0, "It is late.\n")
    assert '"Europe/Seville" is Europe/Madrid' in err
    assert server.requests[0].history[0]["content"] == "Time in Seville?"
    told = json.loads(server.requests[1].history[-1]["output"])["result"]["time"]
    now = datetime.now(ZoneInfo("Europe/Madrid"))
    assert told in [f"{now - timedelta(minutes=ago):%H:%M}" for ago in (0, 1)]


def test_springfield_asks_which_even_if_the_model_does_not():
    with ProviderServer([time_in("Springfield"), "It is noon."]) as server:
        code, out, _ = groundcall("ask", "Time in Springfield?", env=server.env)

    assert code == 1
    assert "Which one do you mean?" in out
    assert "Springfield, Oregon" in out
    assert "noon" not in out


def test_a_time_with_no_call_behind_it_is_marked():
    with ProviderServer(["It is noon."]) as server:
        assert "did not read the clock" in groundcall("ask", "Time in Oslo?", env=server.env).err


def test_at_a_terminal_it_prompts_and_takes_the_answer():
    script = [time_in("Springfield"), "Which?", time_in("Springfield, Oregon"), "It is early."]
    with ProviderServer(script) as server:
        code, out, err = groundcall("ask", env=server.env, typed="Springfield?\nOregon\n", terminal=True)

    assert code == 0
    assert out.startswith("Question: ")
    assert out.endswith("It is early.\n")
    assert '"timezone":"America/Los_Angeles"' in err


def test_the_question_may_be_piped_and_the_model_chosen():
    with ProviderServer(["Hello\x1b[2J [red]there."]) as server:
        _, out, _ = groundcall("ask", "--model", "anthropic:claude-x", env=server.env, typed="Hi\r\n")

    assert server.requests[0].body["model"] == "claude-x"
    assert out == "Hello\\u001b[2J [red]there.\n"


@pytest.mark.parametrize(
    "text", ["OPENAI_API_KEY={}\n", "\ufeffOPENAI_API_KEY={}\r\n", '# key\nexport OPENAI_API_KEY = "{}" ']
)
def test_the_key_may_be_in_an_env_file(tmp_path, text):
    (tmp_path / ".env").write_bytes(text.format(KEY).encode())
    with ProviderServer(["Hello."]) as server:
        code, out, _ = groundcall("ask", "Hi", env={"OPENAI_BASE_URL": server.env["OPENAI_BASE_URL"]})
    assert (code, out) == (0, "Hello.\n")


def refusal(ended):
    assert (ended.code, ended.out) == (2, "")
    return ended.err.splitlines()[-1]


def test_with_no_key_and_no_local_model_it_names_both(monkeypatch):
    monkeypatch.setitem(sys.modules, "xllamacpp", None)
    assert "OPENAI_API_KEY" not in os.environ
    message = refusal(groundcall("ask", "Hi"))
    assert "OPENAI_API_KEY" in message
    assert "groundcall[local]" in message


def test_a_missing_key_is_named():
    with ProviderServer([]) as server:
        env = server.env | {"OPENAI_API_KEY": ""}
        assert "OPENAI_API_KEY" in refusal(groundcall("ask", "Hi", "--model", "openai:gpt-4o", env=env))


def test_a_wrong_model_name_gets_one_message():
    assert "openai:NAME" in refusal(groundcall("ask", "Hi", "--model", "gpt-4o"))
    with ProviderServer([error(404, "No such model.")]) as server:
        assert "model's name" in refusal(groundcall("ask", "Hi", "--model", "openai:gpt-9", env=server.env))


def test_an_unreachable_server_gets_one_message_and_no_other_model():
    assert "cannot be reached" in refusal(groundcall("ask", "Hi", env={"OPENAI_API_KEY": KEY}))


def test_no_question_is_refused():
    assert "Ask a question" in refusal(groundcall("ask", env={"OPENAI_API_KEY": KEY}))
