"""Many statements in one round trip, by libpq's pipeline mode.

psycopg has a pipeline of its own, but its cursors cost more CPU for each statement than the server does.
"""

import selectors
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import psycopg
from psycopg.adapt import PyFormat, Transformer
from psycopg.pq import DiagnosticField, ExecStatus
from psycopg.pq.abc import PGresult


@dataclass(slots=True)
class Command:
    sql: str
    parameters: Sequence[Any] = ()
    result: PGresult | None = None
    """Set once the server has answered."""

    @property
    def count(self) -> int:
        """How many rows it changed."""
        return 0 if self.result is None else self.result.command_tuples or 0

    @property
    def was_skipped(self) -> bool:
        """Whether the server left it out, because an earlier one failed."""
        return self.result is not None and self.result.status == ExecStatus.PIPELINE_ABORTED


class Pipeline:
    """It belongs to one connection, and lasts as long."""

    def __init__(self, connection: psycopg.Connection[Any]) -> None:
        self._connection, self._server = connection, connection.pgconn
        self._transformer = Transformer(connection)
        self._socket = selectors.DefaultSelector()
        self._socket.register(self._server.socket, selectors.EVENT_READ)
        self._may_prepare = _has_own_session(connection)
        self._prepared: dict[str, bytes] = {}
        """The name under which the server keeps the plan of each statement."""

    def run(self, commands: Sequence[Command]) -> None:
        """Send them all, and wait for every answer. Raises the first error."""
        try:
            self._server.enter_pipeline_mode()
            new = self._send(commands)
            failure = self._receive(commands, new)
            self._server.exit_pipeline_mode()
        except BaseException:
            self._connection.close()  # Nobody can tell where it stands, so it is of no more use.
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
            if not self._may_prepare:
                server.send_query_params(sql.encode(), values)
                continue
            if sql not in prepared:
                prepared[sql] = b"groundcall_%d" % len(prepared)
                server.send_prepare(prepared[sql], sql.encode())
                new.add(place)
            server.send_query_prepared(prepared[sql], values)
        server.pipeline_sync()
        while server.flush():
            # The server stops reading when nobody takes its answers.
            self._socket.modify(server.socket, selectors.EVENT_READ | selectors.EVENT_WRITE)
            self._take_input()
            self._socket.modify(server.socket, selectors.EVENT_READ)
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

    def _take_input(self) -> None:
        self._socket.select()
        self._server.consume_input()


def _has_own_session(connection: psycopg.Connection[Any]) -> bool:
    """A pooler greets each client with a process id of its own making, as it has no one session to name."""
    return connection.execute("SELECT pg_backend_pid()").fetchone() == (connection.info.backend_pid,)


def _error(result: PGresult) -> psycopg.Error:
    # Only the first line, since the detail can quote a row.
    message = result.error_field(DiagnosticField.MESSAGE_PRIMARY) or result.error_message
    return psycopg.OperationalError(message.decode(errors="replace"))
