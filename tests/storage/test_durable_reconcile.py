"""What `reconcile` has settled survives a power cut, as a person's word does."""

from tests.storage.test_durability import Disk
from tests.support.library import Library


def test_a_reconciled_call_is_on_disk_when_resume_returns(ledger_path):
    library = Library(ledger_path, reconcile=lambda: True)
    disk = Disk(library.ledger, ledger_path)

    library.gate.resume(library.lost().id)

    assert disk.statuses == ["ok"]
