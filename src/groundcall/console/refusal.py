"""Ending a request with a page that says why."""


class Refusal(Exception):
    def __init__(self, status: int, title: str, text: str) -> None:
        self.status, self.title, self.text = status, title, text


def missing(kind: str, id: str) -> Refusal:
    """The same page for what is not there and for what this person may not see, so neither tells."""
    advice = "Check the spelling. It may also have been deleted, or lie outside what you may see."
    return Refusal(404, "Not found", f"There is no {kind} '{id[:500]}'. {advice}")
