"""A console on a real loopback server, and a client that fills in its forms as a browser would."""

import contextlib
import html
import re
import ssl
import threading

import httpx

from groundcall.console.local import listen, server

MOUNT = "/back-office/agent"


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
    """Where the links with this text lead, from the console's own root."""
    found = re.findall(r'<a [^>]*href="([^"]*)"[^>]*>(.*?)</a>', response.text, re.DOTALL)
    addresses = [html.unescape(address) for address, label in found if text in label]
    mount = MOUNT if response.url.scheme == "https" else ""
    assert all(address.startswith(f"{mount}/") for address in addresses)
    return [address.removeprefix(mount) for address in addresses]


def listed(response):
    """The ids of the calls or runs that a list or a queue shows."""
    return re.findall(r'class="(?:button )?main" href="[^"]*/(?:calls|runs)/(\w+)', response.text)


def form(response, action):
    """The address and the filled-in fields of the form whose address ends so."""
    address, body = re.search(rf'action="([^"]*/{action})">(.*?)</form>', response.text, re.DOTALL).groups()
    inputs = re.findall(r'<input (?:type="hidden" )?name="([^"]+)" value="([^"]*)"', body)
    inputs += re.findall(r'<textarea name="([^"]+)"[^>]*>\n(.*?)</textarea>', body, re.DOTALL)
    inputs += re.findall(r'<select name="([^"]+)">.*?value="([^"]*)" selected', body)
    return address, {name: html.unescape(value) for name, value in inputs}


class Person(httpx.Client):
    def __init__(self, url, name=None, certificate=None):
        headers = {"x-staff": name} if name else {}
        trusted = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        if certificate:
            trusted.load_verify_locations(certificate)
        super().__init__(
            base_url=url, headers=headers, follow_redirects=True, trust_env=False, verify=trusted
        )

    def build_request(self, method, url, **options):
        return super().build_request(method, str(url).removeprefix(MOUNT), **options)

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
