"""Budgets in money and tokens, and the meter that holds a run to them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from typing import NamedTuple

from groundcall.core.errors import DeclarationError
from groundcall.core.jsontext import digest
from groundcall.core.messages import Usage
from groundcall.core.prices import Dollars, as_dollars
from groundcall.ledger import spending
from groundcall.ledger.conversation import Conversation


@dataclass(frozen=True, kw_only=True)
class Budget:
    """The most that models may be paid, in `usd` or `tokens` or both. Past it a run is `stopped`.

    A request that is cancelled counts by an estimate of its tokens. One that fails is not counted.

    Args:
        usd: The most US dollars.
        tokens: The most tokens.
        per: "run", "conversation" or a key of the scope. Scopes that lack the key share one budget.
        within: For how long a request counts. Without it, for ever.
    """

    usd: Dollars | None = None
    tokens: int | None = None
    per: str = "run"
    within: timedelta | None = None

    def __post_init__(self) -> None:
        if self.usd is None and self.tokens is None:
            raise DeclarationError("A budget needs usd= or tokens=, as in Budget(usd=0.50, per='run').")
        if self.usd is not None:
            as_dollars("A budget's usd", self.usd)
        if self.tokens is not None and (type(self.tokens) is not int or self.tokens < 0):
            raise DeclarationError(f"A budget's tokens is a whole number, and not {self.tokens!r}.")
        if not isinstance(self.per, str) or not self.per:
            raise DeclarationError("A budget's per is 'run', 'conversation' or one key of the scope.")
        if self.within is not None and not (isinstance(self.within, timedelta) and self.within > timedelta()):
            raise DeclarationError("A budget's within is a timedelta above zero, such as timedelta(days=1).")
        if self.within and self.per == "run":
            raise DeclarationError("A budget for one run has no within=. Give per='conversation', or a key.")


def budgets_in(given: Budget | Sequence[Budget] | None) -> tuple[Budget, ...]:
    if given is None:
        return ()
    budgets = given if isinstance(given, list | tuple) else [given]
    found = tuple(budget for budget in budgets if isinstance(budget, Budget))
    if len(found) < len(budgets):
        raise DeclarationError("budget takes a Budget or a list of them, as in budget=Budget(usd=0.50).")
    return found


class _Allowance(NamedTuple):
    """One unit of one budget."""

    budget: Budget
    is_money: bool
    most: Decimal
    account: str | None
    """Where the ledger adds it up. None for a run, which has its own usage."""

    def amount(self, usage: Usage) -> Decimal:
        if not self.is_money:
            return Decimal(usage.total_tokens)
        if usage.cost is not None:
            return usage.cost
        # What is unclear takes all the room.
        return self.most if usage.requests else Decimal(0)

    def __str__(self) -> str:
        most = f"${self.most:,f}" if self.is_money else f"{self.most:,f} tokens"
        return f"{most} per {self.budget.per}"


class Meter:
    """One run's spending. An agent inside a tool spends under the budgets of the `outer` run too."""

    def __init__(self, conversation: Conversation, so_far: Usage, outer: "Meter | None") -> None:
        self.budgets: Sequence[Budget] = ()
        self.priced: Callable[[Usage], Usage] = lambda usage: usage
        """Prices a request as the agent's own. One with no price of its own must not be free."""
        self.most_tokens: int | None = None
        """Where `max_tokens` ends the run. The loop sees to its own turns, and this to an inner agent's."""
        self._conversation, self._outer = conversation, outer
        self._in_run = so_far
        self._nested: list[Usage] = []

    @property
    def has_budget(self) -> bool:
        return bool(self.budgets) or (self._outer is not None and self._outer.has_budget)

    async def exhausted(self) -> str:
        """The budget that has no room for another request, in words, if there is one."""
        if self.most_tokens is not None and self._in_run.total_tokens >= self.most_tokens:
            return "max_tokens"
        allowances = list(self._allowances())
        accounts = {allowance.account for allowance in allowances if allowance.account}
        stored = await spending.spent(self._conversation, accounts) if accounts else {}
        for allowance in allowances:
            spent = stored[allowance.account] if allowance.account else allowance.amount(self._in_run)
            if spent is None or spent >= allowance.most:
                return str(allowance)
        return await self._outer.exhausted() if self._outer else ""

    async def charge(self, usage: Usage, *, already: frozenset[str] = frozenset()) -> None:
        """`already` has the accounts that an inner agent with the same budget has charged."""
        if not (self.budgets or self._outer or self.most_tokens):
            return
        usage = self.priced(usage) if usage.cost is None else usage
        self._in_run += usage
        charges = {
            allowance.account: spending.Charge(
                allowance.account, allowance.amount(usage), _seconds(allowance.budget.within)
            )
            for allowance in self._allowances()
            if allowance.account and allowance.account not in already
        }
        if charges:
            await spending.charge(self._conversation, list(charges.values()))
        if self._outer:
            await self._outer.charge(usage, already=already.union(charges))

    def pass_outward(self, usage: Usage) -> None:
        """Make it part of the outer run's usage."""
        if self._outer:
            self._outer._nested.append(usage)

    def take_nested(self) -> Iterator[Usage]:
        while self._nested:
            yield self._nested.pop()

    def _allowances(self) -> Iterator[_Allowance]:
        for budget in self.budgets:
            for is_money, most in ((True, budget.usd), (False, budget.tokens)):
                if most is not None:
                    account = self._account(budget, is_money=is_money)
                    yield _Allowance(budget, is_money, Decimal(str(most)), account)

    def _account(self, budget: Budget, *, is_money: bool) -> str | None:
        """Its size is no part of it, so that raising a budget forgets nothing."""
        if budget.per == "run":
            return None
        conversation = self._conversation
        owner = conversation.id if budget.per == "conversation" else conversation.scope.get(budget.per)
        # As text, since tenant 17 and tenant "17" are one.
        return digest(["budget", is_money, budget.per, str(owner), _seconds(budget.within)])


def _seconds(within: timedelta | None) -> float | None:
    return within.total_seconds() if within else None
