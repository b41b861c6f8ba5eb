"""A shop's support chat: FastAPI, the shop's own ORM models and logins, and refunds that staff approve.

    pip install ".[console]" fastapi
    cd examples
    python fastapi_shop.py                # creates the tables, and prints each user's password
    uvicorn fastapi_shop:app --workers 2
    groundcall worker fastapi_shop:agent  # pays approved refunds

    curl -u ana:PASSWORD localhost:8000/chats/1 -H "Idempotency-Key: 1" \\
         --json '{"text": "Refund $149 of ord_7841"}'

Customers chat at http://localhost:8000/, and staff decide at http://localhost:8000/admin/. SHOP_MODEL is a
model string (openai:gpt-4o, which needs OPENAI_API_KEY), and SHOP_DATABASE a SQLAlchemy URL
(sqlite:///shop.db), where the ledger is kept too.
"""

import hashlib
import logging
import os
import secrets
from collections.abc import AsyncIterator
from contextlib import aclosing
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import Body, Depends, FastAPI, Header, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exception_handlers import http_exception_handler
from fastapi.responses import FileResponse
from fastapi.security import HTTPBasic, HTTPBasicCredentials
from fastapi.sse import EventSourceResponse, ServerSentEvent
from pydantic import Field
from sqlalchemy import ForeignKey, Numeric, create_engine, func, select
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

from groundcall import (
    Agent,
    BusyError,
    Context,
    DecisionError,
    GroundcallError,
    Limit,
    Notice,
    Run,
    ScopeError,
    Source,
    ToolError,
    UsageError,
    tool,
)
from groundcall.console import Console

DATABASE = os.environ.get("SHOP_DATABASE", "sqlite:///shop.db")
engine = create_engine(DATABASE)


class Base(DeclarativeBase):
    pass


class User(Base):
    __tablename__ = "users"
    name: Mapped[str] = mapped_column(primary_key=True)
    password_digest: Mapped[str]
    is_staff: Mapped[bool] = mapped_column(default=False)


class Order(Base):
    __tablename__ = "orders"
    id: Mapped[str] = mapped_column(primary_key=True)
    customer: Mapped[str] = mapped_column(ForeignKey(User.name), index=True)
    placed: Mapped[date]
    total: Mapped[Decimal] = mapped_column(Numeric(10, 2))


class Refund(Base):
    __tablename__ = "refunds"
    id: Mapped[str] = mapped_column(primary_key=True)
    order_id: Mapped[str] = mapped_column(ForeignKey(Order.id), index=True)
    amount: Mapped[Decimal] = mapped_column(Numeric(10, 2))


# The agent.

orders = Source.sql("order", engine, Order, scope="customer", newest="placed", label="{placed}, ${total}")


@tool(effect="read")
def list_orders(ctx: Context) -> list[Order]:
    """List the customer's orders, with the date and total of each."""
    with Session(engine) as session:
        return list(session.scalars(select(Order).where(Order.customer == ctx.scope["customer"])))


def refunded(order: Order) -> Decimal:
    with Session(engine) as session:
        return session.scalar(select(func.sum(Refund.amount)).where(Refund.order_id == order.id)) or Decimal()


def within_total(order: Order, amount: Decimal) -> None:
    if amount > (left := order.total - refunded(order)):
        raise ToolError(f"Only ${left} of that order can still be refunded.")


def refund_in_words(order: Order, amount: Decimal) -> str:
    """What the customer agrees to, and what staff approve."""
    return f"Refund ${amount:.2f} of your order {order.id} from {order.placed:%d %B}"


def was_refunded(ctx: Context) -> bool:
    """Asked after a crash in the middle of a refund."""
    with Session(engine) as session:
        return session.get(Refund, ctx.idempotency_key) is not None


@tool(
    effect="irreversible",
    check=within_total,
    describe=refund_in_words,
    confirm=True,
    needs_approval=Limit("amount", 100, per="order"),
    reconcile=was_refunded,
)
def refund_order(
    order: Annotated[Order, orders], amount: Annotated[Decimal, Field(gt=0, decimal_places=2)], ctx: Context
) -> str:
    """Refund part or all of an order, in dollars."""
    with Session(engine) as session, session.begin():
        session.add(Refund(id=ctx.idempotency_key, order_id=order.id, amount=amount))
    return "refunded"


agent = Agent(
    os.environ.get("SHOP_MODEL", "openai:gpt-4o"),
    tools=[list_orders, refund_order],
    instructions="You help a shop's customers with their orders.",
    ledger=DATABASE,
)


# The shop's own login.

basic = HTTPBasic()


def digest(password: str) -> str:
    """Enough for the long random passwords below. Those that people choose need a slow hash."""
    return hashlib.sha256(password.encode()).hexdigest()


def signed_in(login: Annotated[HTTPBasicCredentials | None, Depends(basic)]) -> User:
    with Session(engine) as session:
        user = session.get(User, login.username) if login else None
    if not (login and user and secrets.compare_digest(user.password_digest, digest(login.password))):
        raise HTTPException(401, headers={"WWW-Authenticate": "Basic"})
    return user


async def staff(request: Request) -> str | None:
    """FastAPI resolves no dependencies for a mounted application, so this calls them itself."""
    user = await run_in_threadpool(signed_in, await basic(request))
    return user.name if user.is_staff else None


# The web application.

app = FastAPI()
# Outside localhost, add hosts=["shop.example.com"].
app.mount("/admin", Console(agent.ledger, authenticate=staff))

Customer = Annotated[User, Depends(signed_in)]
Text = Annotated[str, Body(embed=True, min_length=1, max_length=4000)]
Key = Annotated[str | None, Header(alias="Idempotency-Key", max_length=200)]


def question(notice: Notice) -> dict[str, Any]:
    """All that a page needs to draw a question's buttons."""
    candidates = [{"key": candidate.key, "text": str(candidate)} for candidate in notice.candidates]
    return {"asks": notice.asks, "call": notice.call, "action": notice.action, "candidates": candidates}


def reply(run: Run) -> dict[str, Any]:
    """Only these: a run also holds tool results, and words of the model's that were withheld."""
    questions = [question(notice) for notice in run.notices if notice.asks]
    return {"run": run.id, "status": run.status, "text": run.text, "questions": questions}


def refusal(error: GroundcallError) -> HTTPException:
    """An error's own message is for you, as it can name your provider and your database."""
    logging.getLogger(__name__).warning("%s", error)
    if isinstance(error, BusyError):
        return HTTPException(409, "Your last message is still being answered.")
    if isinstance(error, DecisionError):
        return HTTPException(409, "That question is no longer open.")
    if isinstance(error, UsageError):
        return HTTPException(422, "That cannot be accepted. Was its Idempotency-Key used before?")
    return HTTPException(503, "Try again with the same Idempotency-Key.")


@app.exception_handler(GroundcallError)
async def refuse(request: Request, error: GroundcallError) -> Response:
    return await http_exception_handler(request, refusal(error))


def chat_of(user: Customer, chat: int) -> str:
    """The customer's name is part of a conversation's id, so each can have a chat 1."""
    return f"{chat}/{user.name}"


Chat = Annotated[str, Depends(chat_of)]


@app.get("/")
def page(user: Customer) -> FileResponse:
    return FileResponse(Path(__file__).with_suffix(".html"))


@app.post("/chats/{chat}")
async def send(text: Text, user: Customer, conversation: Chat, key: Key = None) -> dict[str, Any]:
    run = await agent.arun(text, conversation=conversation, scope={"customer": user.name}, request_id=key)
    return reply(run)


@app.post("/chats/{chat}/stream", response_class=EventSourceResponse)
async def stream(
    text: Text, user: Customer, conversation: Chat, key: Key = None
) -> AsyncIterator[ServerSentEvent]:
    events = agent.astream(text, conversation=conversation, scope={"customer": user.name}, request_id=key)
    try:
        async with aclosing(events):
            async for event in events:
                if isinstance(event, str):
                    yield ServerSentEvent(event="text", data=event)
                elif isinstance(event, Run):
                    yield ServerSentEvent(event="end", data=reply(event))
    except GroundcallError as error:  # The status, 200, has been sent already.
        yield ServerSentEvent(event="error", data=refusal(error).detail)


@app.post("/calls/{call_id}")
async def press(
    call_id: str,
    user: Customer,
    button: Annotated[Literal["confirm", "decline", "choose"], Body()],
    key: Annotated[str, Body()] = "",
) -> dict[str, Any]:
    """A click under a question. A second click gets the same run, so it needs no Idempotency-Key."""
    scope = {"customer": user.name}
    try:
        if button == "confirm":
            return reply(await agent.aconfirm(call_id, scope=scope))
        if button == "decline":
            return reply(await agent.adecline(call_id, scope=scope))
        return reply(await agent.achoose(call_id, key, scope=scope))
    except (ScopeError, UsageError):  # Another customer's call looks like a missing one.
        raise HTTPException(404) from None


@app.post("/runs/{run_id}/resume")
async def resume(run_id: str, user: Customer) -> dict[str, Any]:
    """What came of a run that waited. It is safe to poll."""
    try:
        return reply(await agent.aresume(run_id, scope={"customer": user.name}))
    except (ScopeError, UsageError):  # Another customer's run looks like a missing one.
        raise HTTPException(404) from None


if __name__ == "__main__":
    Base.metadata.create_all(engine)
    passwords = {name: secrets.token_urlsafe() for name in ("ana", "ben", "maria")}
    with Session(engine) as session, session.begin():
        for name, password in passwords.items():
            session.merge(User(name=name, password_digest=digest(password), is_staff=name == "maria"))
        session.merge(Order(id="ord_7841", customer="ana", placed=date(2026, 5, 3), total=Decimal("149.00")))
        session.merge(Order(id="ord_7790", customer="ana", placed=date(2026, 4, 18), total=Decimal("32.50")))
        session.merge(Order(id="ord_7802", customer="ben", placed=date(2026, 4, 25), total=Decimal("410.00")))
    for name, password in passwords.items():
        print(f"{name}:{password}")
