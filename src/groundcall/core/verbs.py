"""What a tool's name suggests that it does, where no declaration says."""

from collections.abc import Sequence

_READS = """get list search find read lookup look fetch query check calculate compute show view describe
    retrieve count validate verify preview estimate suggest recommend prepare compare think load browse"""
_WRITES = """create add insert upsert update modify edit change set put patch write save delete remove cancel
    send post publish reply forward share invite book reserve schedule reschedule pay refund charge transfer
    return exchange place submit approve reject assign close issue append upload move rename archive apply
    grant revoke reset register subscribe unsubscribe enable disable suspend buy purchase sell withdraw
    deposit merge deploy notify mark upgrade downgrade renew activate deactivate terminate void make process
    execute"""
_IS_WRITE = dict.fromkeys(_READS.split(), False) | dict.fromkeys(_WRITES.split(), True)


def sounds_like_write(words: Sequence[str]) -> bool:
    """`words` are those of the name, in lower case. The first known verb decides."""
    # Frameworks name their handoffs `transfer_to_...`.
    if list(words[:2]) == ["transfer", "to"] and {"account", "wallet", "bank"}.isdisjoint(words):
        return False
    return next((_IS_WRITE[word] for word in words if word in _IS_WRITE), False)
