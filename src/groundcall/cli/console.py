"""`groundcall console`."""

from groundcall.cli.targets import open_ledger
from groundcall.cli.terminal import plain


def console(*, ledger: str | None = None, port: int = 8642) -> None:
    """Open the web console on this machine: rates and alerts, approvals, unknown outcomes and runs.

    Args:
        ledger: Its path or URL. GROUNDCALL_LEDGER by default.
        port: The port on loopback. 0 takes any that is free.
    """
    # Here, as the parser would bury a missing extra under an ImportError of its own.
    from groundcall.console.local import LocalConsole, listen, server

    opened = open_ledger(ledger)
    opened.catch_up()  # A later outage gets a page, but one now is more likely a wrong URL.
    app = LocalConsole(opened)
    with listen(port) as listener:
        link = f"http://127.0.0.1:{listener.getsockname()[1]}/login?token={app.token}"
        print(f"The console of {plain(opened.address)} is at\n\n  {link}\n")
        print("Whoever has this link can approve calls. Stop with Ctrl-C.", flush=True)
        server(app).run([listener])
