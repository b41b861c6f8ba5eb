"""Many statements in one round trip, by libpq's pipeline mode.

psycopg has a pipeline of its own, but its cursors cost more CPU for each statement than the server does.
"""

import asyncio
import contextlib
import selectors
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import psycopg
from psycopg.adapt import PyFormat, Transformer
from psycopg.pq import DiagnosticField, ExecStatus, TransactionStatus
from psycopg.pq.abc import PGresult

from groundcall.ledger import fibers

_MOST_AT_ONCE = 48_000
"""Characters in one round trip, unless a single statement has more.

The server does not time a client out in the middle of a pipeline. libpq sends this much in one piece, so a
client that stalls cannot keep its row locks that way.
"""
_SIZE_OF_A_COMMAND = 50


@dataclass(slots=True)
class Command:
    sql: str
    parameters: Sequence[Any] = ()
    was_sent: bool = False
    result: PGresult | None = None
    """Set once the server has answered."""

    @property
    def count(self) -> int:
        """How many rows it changed."""
        return 0 if self.result is None else self.result.command_tuples or 0

    @property
    def may_have_run(self) -> bool:
        """Not if it was never sent, or the server left it out because an earlier one failed."""
        return self.was_sent and (self.result is None or self.result.status != ExecStatus.PIPELINE_ABORTED)


class Pipeline:
    """It belongs to one connection, and lasts as long."""

    def __init__(self, connection: psycopg.Connection[Any]) -> None:
        self._connection, self._server = connection, connection.pgconn
        self._transformer = Transformer(connection)
        self._socket = selectors.DefaultSelector()
        self._socket.register(self._server.socket, selectors.EVENT_READ)
        self.has_own_session = _has_own_session(connection)
        self._prepared: dict[str, bytes] = {}
        """The name under which the server keeps the plan of each statement."""

    def run(self, commands: Sequence[Command]) -> None:
        """Send them all, and wait for every answer. Raises the first error."""
        first, size = 0, 0
        for place, command in enumerate(commands):
            more = _SIZE_OF_A_COMMAND + sum([len(each) for each in command.parameters if type(each) is str])
            if size and size + more > _MOST_AT_ONCE:
                self._round_trip(commands[first:place])
                first, size = place, 0
            size += more
        self._round_trip(commands[first:])

    def roll_back(self) -> bool:
        """Undo what has not been committed, if anything. Returns whether it can be used again."""
        if self._server.transaction_status != TransactionStatus.IDLE and not self._connection.closed:
            with contextlib.suppress(psycopg.Error):
                self._round_trip([Command("ROLLBACK")])
        if self._server.transaction_status != TransactionStatus.IDLE:
            self.close()
        return not self._connection.closed

    def close(self) -> None:
        self._socket.close()
        self._connection.close()

    def _round_trip(self, commands: Sequence[Command]) -> None:
        try:
            self._server.enter_pipeline_mode()
            new = self._send(commands)
            failure = self._receive(commands, new)
            self._server.exit_pipeline_mode()
        except BaseException:
            self.close()  # Nobody can tell where it stands, so it is of no more use.
            raise
        if failure is not None:
            raise _error(failure)

    def rows(self, command: Command) -> list[Any]:
        result = command.result
        if result is None or not result.ntuples:
            return []
        self._transformer.set_pgresult(result)
        return self._transformer.load_rows(0, result.ntuples, tuple)

    def _send(self, commands: Sequence[Command]) -> set[int]:
        """Returns the places of those that it has asked the server to prepare first."""
        server, prepared, new = self._server, self._prepared, set()
        for place, command in enumerate(commands):
            sql, parameters = command.sql, command.parameters
            values = self._transformer.dump_sequence(parameters, [PyFormat.TEXT] * len(parameters))
            command.was_sent = True
            if not self.has_own_session:
                server.send_query_params(sql.encode(), values)
                continue
            if sql not in prepared:
                prepared[sql] = b"groundcall_%d" % len(prepared)
                server.send_prepare(prepared[sql], sql.encode())
                new.add(place)
            server.send_query_prepared(prepared[sql], values)
        server.pipeline_sync()
        while server.flush():
            self._take_input(or_room=True)  # The server stops reading when nobody takes its answers.
        return new

    def _receive(self, commands: Sequence[Command], new: set[int]) -> PGresult | None:
        """Returns the result that failed, if one did."""
        results = []
        for place, command in enumerate(commands):
            if place in new:
                results.append(self._next_result())
                if results[-1].status != ExecStatus.COMMAND_OK:
                    # All that follow fail too, so the names that are left are still numbered without a gap.
                    del self._prepared[command.sql]
            command.result = self._next_result()
            results.append(command.result)
        self._next_result()  # The end of the pipeline.
        return next((result for result in results if result.status == ExecStatus.FATAL_ERROR), None)

    def _next_result(self) -> PGresult:
        while self._server.is_busy():
            self._take_input()
        result = self._server.get_result()
        if result is None or self._has_ended_the_session(result):
            raise psycopg.OperationalError("the connection was lost") if result is None else _error(result)
        if result.status != ExecStatus.PIPELINE_SYNC:
            self._server.get_result()  # A statement's result is followed by None.
        return result

    @staticmethod
    def _has_ended_the_session(result: PGresult) -> bool:
        is_error = result.status == ExecStatus.FATAL_ERROR
        return is_error and result.error_field(DiagnosticField.SEVERITY_NONLOCALIZED) != b"ERROR"

    def _take_input(self, *, or_room: bool = False) -> None:
        """Wait for it, or with `or_room` until more can be sent. A fiber pauses, and may be resumed early."""
        socket, fiber = self._server.socket, fibers.current()
        if fiber is None:
            self._socket.modify(socket, selectors.EVENT_READ | (selectors.EVENT_WRITE if or_room else 0))
            self._socket.select()
        else:
            loop = asyncio.get_running_loop()
            loop.add_reader(socket, fiber.resume)
            if or_room:
                loop.add_writer(socket, fiber.resume)
            try:
                fibers.pause()
            finally:
                loop.remove_reader(socket)
                if or_room:
                    loop.remove_writer(socket)
        self._server.consume_input()


def _has_own_session(connection: psycopg.Connection[Any]) -> bool:
    """A pooler greets each client with a process id of its own making, as it has no one session to name."""
    return connection.execute("SELECT pg_backend_pid()").fetchone() == (connection.info.backend_pid,)


def _error(result: PGresult) -> psycopg.Error:
    # Only the first line, since the detail can quote a row.
    message = result.error_field(DiagnosticField.MESSAGE_PRIMARY) or result.error_message
    return psycopg.OperationalError(message.decode(errors="replace"))
