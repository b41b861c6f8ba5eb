"""The OpenAPI recipe, against a FastAPI service on loopback and the document that it publishes."""

import json
import runpy
import socket
import threading
from typing import Annotated

import pytest
import uvicorn
from pydantic import BaseModel, Field

from tests.docs.pages import DOCS
from tests.docs.reader import run, save_files
from tests.support.shop import said

pytestmark = pytest.mark.heavy("fastapi")

OWNERS = {"ord_1": "c_17", "ord_2": "c_23"}


class Address(BaseModel):
    street: str
    floor: int | None = None


class Refund(BaseModel):
    cents: int = Field(gt=0)


def service(writes):
    from fastapi import Depends, FastAPI, Header, HTTPException

    def signed_in(authorization: Annotated[str, Header()]):
        if authorization != "Bearer a token":
            raise HTTPException(401)

    app = FastAPI(dependencies=[Depends(signed_in)], generate_unique_id_function=lambda route: route.name)

    @app.get("/orders/{order_id}")
    def get_order(order_id: str, language: str = "en"):
        """Look up whose an order is, before answering a question about it."""
        if order_id not in OWNERS:
            raise HTTPException(404)
        return {"id": order_id, "customer_id": OWNERS[order_id], "language": language}

    @app.put("/orders/{order_id}/address")
    def change_address(order_id: str, address: Address):
        """Send a parcel that has not left yet to another street."""
        if address.street in ("422", "503"):
            raise HTTPException(int(address.street))
        writes.append((order_id, address.street))

    @app.post("/orders/{order_id}/refunds")
    def refund_order(order_id: str, refund: Refund, idempotency_key: Annotated[str, Header()]):
        """Pay money back to the card that was charged."""
        writes.append((order_id, refund.cents, idempotency_key))
        return {"id": "re_1"}

    @app.delete("/orders/{order_id}")
    def delete_order(order_id: str):
        writes.append((order_id, "deleted"))

    return app


@pytest.fixture
def writes():
    return []


@pytest.fixture
def gate(writes, tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(service(writes), log_config=None))
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        monkeypatch.setenv("ORDERS_URL", f"http://127.0.0.1:{listener.getsockname()[1]}")
        monkeypatch.setenv("ORDERS_TOKEN", "a token")
        monkeypatch.chdir(tmp_path)
        save_files(DOCS / "recipes" / "openapi.md", tmp_path)
        recipe = runpy.run_path("orders.py")
        yield recipe["gate"]
        recipe["http"].close()
        server.should_exit = True
        thread.join()


def ask(gate, name, order_id="ord_1", **arguments):
    history = said(f"It is about {order_id}")
    return gate.call(
        name, {"order_id": order_id, **arguments}, scope={"customer_id": "c_17"}, history=history
    )


def test_the_model_is_offered_the_chosen_operations_and_no_header(gate, tmp_path):
    schemas = gate.schemas("responses")

    assert {each["name"]: list(each["parameters"]["properties"]) for each in schemas} == {
        "get_order": ["order_id", "language"],
        "change_address": ["order_id", "body"],
        "refund_order": ["order_id", "body"],
    }
    assert all(each["strict"] for each in schemas)
    assert "street" not in json.dumps(schemas[0])
    run("groundcall check orders.py:gate", tmp_path)


def test_path_query_and_body_reach_the_service(gate, writes):
    assert json.loads(ask(gate, "get_order", language="fr").reply)["result"]["body"]["language"] == "fr"
    assert ask(gate, "change_address", body={"street": "9 Elm Road"}).status == "ok"
    assert writes == [("ord_1", "9 Elm Road")]


@pytest.mark.parametrize("order_id", ["ord_2", "ord_9", "ord_1?language=fr"])
def test_only_the_customers_own_order_is_read_or_changed(gate, writes, order_id):
    assert ask(gate, "get_order", order_id).status == "unresolved"
    assert ask(gate, "change_address", order_id, body={"street": "9 Elm Road"}).status == "unresolved"
    assert writes == []


def test_a_refund_is_validated_then_approved_and_sent_once(gate, writes):
    assert ask(gate, "refund_order", body={"cents": -5}).status == "invalid"
    call = ask(gate, "refund_order", body={"cents": 500})
    assert (call.status, writes) == ("pending", [])

    gate.ledger.approve(call.id, by="maria")

    assert [gate.resume(call.id).status for _ in range(2)] == ["ok", "ok"]
    assert writes == [("ord_1", 500, call.id)]


@pytest.mark.parametrize(("answer", "status"), [("422", "failed"), ("503", "unknown")])
def test_an_error_is_read_by_its_status(gate, answer, status):
    assert ask(gate, "change_address", body={"street": answer}).status == status
