import json
import re
import signal
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest

from groundcall.cli import main


@pytest.fixture
def run(capsys, path, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GROUNDCALL_LEDGER", path)
    monkeypatch.delenv("GROUNDCALL_WEBHOOK", raising=False)

    def run(*arguments):
        with pytest.raises(SystemExit) as exit:
            main(arguments)
        return exit.value.code, *capsys.readouterr()

    return run


def test_stats_shows_the_rate_beside_the_unverified_share(traffic, run):
    traffic.send(3, more={"coupon": "SPRING"})
    traffic.send(1, "ord_9")
    code, out, _ = run("stats")
    assert code == 0
    assert re.search(r"Resolution failure rate +25.0% +\(1 of 4 lookups\)", out)
    assert re.search(r"Unverified share +42.9% +\(3 of 7 identifiers\)", out)
    assert re.search(r"get_order +coupon +Unchecked +3 +- +100.0%", out)
    groups = json.loads(run("stats", "--json")[1])["groups"]
    assert [(g["argument"], g["failure_rate"], g["unverified_share"]) for g in groups] == [
        ("order", 0.25, 0),
        ("coupon", None, 1),
    ]


def test_stats_groups_and_filters(traffic, run):
    traffic.send(2)
    traffic.time += 86_400
    traffic.deploy(model="m2", prompt_version="v2")
    traffic.send(1, "ord_9", tool="track_order")

    def groups(*arguments):
        found = json.loads(run("stats", "--json", *arguments)[1])["groups"]
        return [(*(v for v in group.values() if isinstance(v, str)), group["failed"]) for group in found]

    both = [("m2", "v2", 1), ("m1", "v1", 0)]
    assert groups("--by", "model,prompt-version") == groups("--by", "model", "prompt_version") == both
    assert groups("--by", "day") == [("2026-03-02", 0), ("2026-03-03", 1)]
    assert groups("--by", "tool", "--since", "2026-03-03") == [("track_order", 1)]
    assert groups("--by", "tool", "--model", "m1") == [("get_order", 0)]
    assert "No identifiers match" in run("stats", "--since", "1h")[1]


def test_labels_stay_text_and_whole(traffic, run):
    traffic.deploy(model="[red]\x1b[2J" + "x" * 100)
    traffic.send(1)
    assert "[red]\\u001b[2J" + "x" * 100 in run("stats", "--by", "model")[1]


@pytest.mark.parametrize("command", [["stats"], ["watch", "--once"], ["watch"]])
def test_a_mistyped_ledger_is_an_error_and_is_not_created(run, command):
    code, _, err = run(*command, "--ledger", "typo.db")
    assert (code, Path("typo.db").exists()) == (2, False)
    assert "no ledger at" in err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["stats", "--by", "colour"], "not counted by 'colour'"),
        (["stats", "--since", "lately"], "--since cannot be"),
        (["stats", "--since", "99999999999d"], "--since cannot be"),
        (["watch", "--every", "0"], "above 0"),
        (["watch", "--metrics", "localhost"], "takes a port"),
        (["watch", "--once", "--metrics", "9464"], "cannot go with --once"),
    ],
)
def test_bad_options_get_one_message(traffic, run, arguments, message):
    traffic.send(1)
    code, _, err = run(*arguments)
    assert code == 2
    assert message in err


def test_watch_once_prints_an_alert_once_and_fails_until_the_webhook_has_it(traffic, run, hook, monkeypatch):
    traffic.break_down()
    monkeypatch.setenv("GROUNDCALL_WEBHOOK", hook.url)
    hook.statuses = [503]
    code, out, err = run("watch", "--once", "--json")
    assert (code, json.loads(out)["argument"]) == (2, "order")
    assert "status 503" in err
    assert run("watch", "--once") == (0, "", "")
    assert len(hook.received) == 1
    assert "the prompt version changed from v1 to v2" in run("stats")[1]


@pytest.mark.parametrize(("flags", "is_sent"), [([], False), (["--no-values"], False), (["--values"], True)])
def test_watch_prints_and_posts_values_only_when_asked(traffic, run, hook, flags, is_sent):
    traffic.break_down("DE89 3704 0044")

    code, out, err = run("watch", "--once", "--webhook", hook.url, *flags)

    (posted,) = hook.received
    assert (code, posted["argument"]) == (0, "order")
    assert ("DE89" in json.dumps(posted), "DE89" in out + err) == (is_sent, is_sent)


@pytest.mark.heavy("prometheus-client")
def test_watch_alerts_and_serves_metrics_until_it_is_stopped(traffic, path):
    traffic.send(1)
    command = [
        sys.executable,
        "-m",
        "groundcall",
        "watch",
        "--ledger",
        path,
        "--every",
        "0.05",
        "--metrics",
        "0",
    ]
    with subprocess.Popen(command, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            url = process.stderr.readline().split()[-1]
            assert url.startswith("http://127.0.0.1:")
            traffic.break_down()
            assert "get_order.order" in process.stdout.readline()
            with urllib.request.urlopen(url) as response:
                assert (
                    b'groundcall_alerts_total{argument="order",source="order",tool="get_order"} 1.0'
                    in response.read()
                )
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 130
            assert "Traceback" not in process.stderr.read()
        finally:
            process.kill()
