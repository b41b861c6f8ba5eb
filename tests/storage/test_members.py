"""What a ledger says of itself without being opened."""

from datetime import UTC, datetime

from groundcall import Ledger


def test_asking_whether_a_ledger_exists_creates_none(ledger_url):
    ledger = Ledger(ledger_url)
    assert [ledger.exists(), ledger.exists()] == [False, False]

    assert ledger.pending() == []

    assert ledger.exists()
    ledger.close()


def test_asking_about_a_missing_file_leaves_none(tmp_path):
    ledger = Ledger(tmp_path / "typo.db")
    assert (ledger.exists(), ledger.in_memory) == (False, False)
    assert list(tmp_path.iterdir()) == []


def test_the_address_holds_no_password():
    address = Ledger("postgresql://ann:hunter2@127.0.0.1/shop?sslpassword=hunter3").address
    assert "127.0.0.1/shop" in address
    assert "hunter" not in address


def test_the_time_is_that_of_the_given_clock():
    ledger = Ledger(":memory:", clock=lambda: 86_400.0)
    assert (ledger.clock(), ledger.now()) == (86_400.0, datetime(1970, 1, 2, tzinfo=UTC))
