"""A console on a real loopback server, and a client that fills in its forms as a browser would."""

import contextlib
import html
import re
import threading

import httpx

from groundcall.console.local import listen, server


@contextlib.contextmanager
def serving(app):
    running = server(app)
    with listen(0) as listener:
        thread = threading.Thread(target=running.run, args=[[listener]])
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            running.should_exit = True
            thread.join()


def words(response):
    """What a person reads on the page, below its header."""
    main = response.text.partition("<main>")[2]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", main)).split())


def links(response, text=""):
    found = re.findall(r'<a [^>]*href="([^"]*)"[^>]*>(.*?)</a>', response.text, re.DOTALL)
    return [html.unescape(address) for address, label in found if text in label]


def form(response, action):
    """The address and the filled-in fields of the form whose address ends so."""
    address, body = re.search(rf'action="([^"]*/{action})">(.*?)</form>', response.text, re.DOTALL).groups()
    inputs = re.findall(r'<input (?:type="hidden" )?name="(\w+)" value="([^"]*)"', body)
    return address, {name: html.unescape(value) for name, value in inputs}


class Person(httpx.Client):
    def __init__(self, url, name=None):
        headers = {"x-staff": name} if name else {}
        super().__init__(base_url=url, headers=headers, follow_redirects=True, trust_env=False)

    def read(self, path):
        return words(self.get(path).raise_for_status())

    def submit(self, page, action, *, headers=None, **values):
        address, fields = form(page, action)
        return self.post(address, data=fields | values, headers=headers)

    def decide(self, call, action, **values):
        return self.submit(self.get(f"/calls/{call.id}"), action, **values)


def named_in_header(request):
    return request.headers.get("x-staff")


def lose_the_answer(order, amount):
    raise ConnectionResetError
