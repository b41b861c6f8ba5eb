import gzip
import json
import os
import pty
import shutil
import subprocess
import sys

import pytest

from groundcall.cli import main
from tests.audit.logs import called, lines, record, refund, said, save

MARKUP = "<img src=x onerror=document.title=1>\x1b[2J[bold]"
COMMAND = [sys.executable, "-m", "groundcall", "audit"]


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    save(tmp_path, lines(refund(), record(said("I have sent it."), id=7)))

    def command(*arguments):
        with pytest.raises(SystemExit) as exit:
            main(["audit", *arguments])
        return (exit.value.code, *capsys.readouterr())

    return command


def test_the_summary_marks_wording_and_ends_with_what_to_do(command):
    status, out, _ = command("log.jsonl")

    assert status == 0
    assert 'refund_order.order_id = "ord_9999"  (the write ran)' in out
    assert "Success claimed with no write: 1 (based on wording)" in out
    assert "Give refund_order.order_id a source" in out.partition("What to do next")[2]


def test_json_findings_have_exactly_the_documented_fields(command):
    document = json.loads(command("log.jsonl", "--json")[1])

    fields = ("conversation", "message_index", "tool", "argument", "value", "kind")
    assert document["findings"] == [
        dict(zip(fields, ("one", 3, "refund_order", "order_id", "ord_9999", "unmentioned"), strict=True)),
        dict(zip(fields, (7, 0, None, None, "I have sent it", "claim_without_write"), strict=True)),
    ]
    assert document["kinds"]["claim_without_write"] == {"count": 1, "from_wording": True}


@pytest.mark.parametrize(("options", "calls"), [((), 100), (("--last", "5"), 5), (("--all",), 120)])
def test_the_last_hundred_calls_are_the_default(command, tmp_path, options, calls):
    save(tmp_path, lines(*map(refund, range(60))))
    assert json.loads(command("log.jsonl", "--json", *options)[1])["calls"] == calls


@pytest.mark.parametrize(
    ("option", "limit", "status"),
    [("unmentioned", "33", 1), ("unmentioned", "34", 0), ("findings", "1", 1), ("findings", "2", 0)],
)
def test_a_threshold_sets_the_exit_status(command, option, limit, status):
    assert command("log.jsonl", f"--max-{option}", limit)[0] == status


def test_a_threshold_does_not_pass_on_a_log_without_calls(command, tmp_path):
    save(tmp_path, lines(record(said("Hello"))))
    assert command("log.jsonl", "--max-findings", "0")[0] == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("missing.jsonl", "Cannot read missing.jsonl"),
        (".", "Is a directory"),
        (os.devnull, "No conversation was found"),
        ("log.jsonl --last 0", "from 1 up"),
        ("log.jsonl --last 5 --all", "either --last or --all"),
        ("log.jsonl --scope [1]", "JSON object"),
        ("log.jsonl --max-unmentioned nan", "percentage"),
        ("log.jsonl --gate json:loads", "Name a Gate or an Agent"),
        ("log.jsonl --html no/where.html", "Cannot write"),
        ("log.jsonl --instructions none.txt", "Cannot read none.txt"),
    ],
)
def test_a_mistake_gets_one_message(command, arguments, message):
    status, out, err = command(*arguments.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_html_never_overwrites_a_log(command, tmp_path):
    before = (tmp_path / "log.jsonl").read_bytes()
    assert command("--html", "log.jsonl")[1].startswith("<!doctype html>")
    assert (tmp_path / "log.jsonl").read_bytes() == before


def test_text_from_a_log_stays_text_in_the_terminal(command, tmp_path):
    save(tmp_path, lines(record(called(MARKUP, order_id=MARKUP), id=MARKUP)))
    out = command("log.jsonl")[1]
    assert "\x1b" not in out
    assert "[bold]" in out


@pytest.mark.heavy("Chromium")
def test_text_from_a_log_stays_text_in_the_page(command, tmp_path):
    from playwright.sync_api import sync_playwright

    save(tmp_path, lines(record(called(MARKUP, order_id=MARKUP + "é" * 150), id=MARKUP)))
    command("log.jsonl", "--html", "report.html")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 375, "height": 700})
        page.goto((tmp_path / "report.html").as_uri())

        assert page.locator("img").count() == 0
        assert page.locator("td b").inner_text() == MARKUP.replace("\x1b", "\\u001b") + "é" * 150
        assert page.evaluate("document.documentElement.scrollWidth") <= 375


@pytest.mark.parametrize("dash", [["-"], []])
def test_gzip_on_standard_input_with_a_bad_line(dash):
    content = gzip.compress(("oops\n" + lines(refund())).encode())
    done = subprocess.run([*COMMAND, *dash, "--json"], input=content, capture_output=True, check=True)

    document = json.loads(done.stdout)
    assert (len(document["findings"]), document["bad_lines"][0]["line"]) == (1, 1)
    assert done.stderr.startswith(b"stdin, line 1: not valid JSON")


def test_a_terminal_gets_a_progress_bar_beside_clean_json(tmp_path):
    ours, theirs = pty.openpty()
    arguments = [*COMMAND, save(tmp_path, lines(refund())), "--json"]
    done = subprocess.run(
        arguments, stdout=subprocess.PIPE, stderr=theirs, env={**os.environ, "TERM": "xterm"}
    )
    shown = os.read(ours, 10_000)
    os.close(ours)
    os.close(theirs)

    assert b"Reading" in shown
    assert json.loads(done.stdout)["calls"] == 2


def test_a_log_that_was_read_in_part_never_passes(command, tmp_path):
    save(tmp_path, lines(record(called("list_orders")), {"event": "refund"}))

    status, output, _ = command("log.jsonl")
    assert (status, "No findings in the part that was read." in output) == (0, True)
    assert json.loads(command("log.jsonl", "--json")[1])["complete"] is False
    assert "No findings in the part" in command("log.jsonl", "--html")[1]
    for threshold in ("--max-findings", "--max-unmentioned", "--max-bad-lines"):
        assert command("log.jsonl", threshold, "0")[0] == 2
    assert command("log.jsonl", "--max-findings", "0", "--max-bad-lines", "1")[0] == 0


def test_what_the_output_cannot_encode_is_escaped(tmp_path):
    log = save(tmp_path, lines(record(called("get_order", order_id="é-заказ-📦"))))
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run([*COMMAND, log], capture_output=True, text=True, env=environment, check=True)
    assert json.dumps("é-заказ-📦") in done.stdout
