"""What the environment says of proxies and certificates, read as the providers' SDKs read it."""

import ipaddress
import os
import socket
import ssl
import sys
import urllib.request
from contextlib import suppress
from functools import lru_cache
from typing import Any
from urllib.parse import SplitResult

_KEEPALIVE = {"TCP_KEEPIDLE": 60, "TCP_KEEPALIVE": 60, "TCP_KEEPINTVL": 60, "TCP_KEEPCNT": 5}
"""Each system has some of these. Gateways drop a connection that is silent while a model thinks."""


def proxy_for(url: SplitResult) -> str | None:
    """The address of the proxy that requests to this URL go through, if any."""
    proxies = urllib.request.getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or urllib.request.proxy_bypass(url.netloc) or _is_among(url.hostname, proxies.get("no", "")):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _is_among(host: str | None, networks: str) -> bool:
    """The standard library reads only the names in NO_PROXY, and not a range such as 10.0.0.0/8."""
    for network in networks.split(","):
        with suppress(ValueError):
            if ipaddress.ip_address(host or "") in ipaddress.ip_network(network.strip(), strict=False):
                return True
    return False


def tls_context() -> ssl.SSLContext:
    """Trusts what SSL_CERT_FILE or SSL_CERT_DIR names now, else the system's store. Raises `OSError`."""
    return _context(os.environ.get("SSL_CERT_FILE") or None, os.environ.get("SSL_CERT_DIR") or None)


@lru_cache(maxsize=8)  # Connections are shared only between requests with the same context.
def _context(file: str | None, folder: str | None) -> ssl.SSLContext:
    if sys.platform in ("darwin", "win32") and not (file or folder):
        import truststore  # Elsewhere OpenSSL's own store is the system's.

        return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    return ssl.create_default_context(cafile=file, capath=folder)


def kept_alive(address: tuple[Any, ...]) -> socket.socket:
    """A socket with TCP keepalive, for one of the results of `getaddrinfo`."""
    opened = socket.socket(*address[:3])
    opened.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for name, value in _KEEPALIVE.items():
        with suppress(AttributeError, OSError):
            opened.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)
    return opened
