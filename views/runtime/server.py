"""The web server: who may connect, its worker processes, and getting ready."""

import errno
import gc
import ipaddress
import logging
import os
import signal
import socket
import sys
import threading
import time
import webbrowser
from collections.abc import Sequence
from urllib.parse import urlsplit

import psutil
from tornado.ioloop import PeriodicCallback
from tornado.netutil import bind_sockets
from tornado.process import task_id
from tornado.websocket import WebSocketClosedError


def _free_port(address: str, port: int) -> int:
    """The port to listen on. It is tried here, so that a taken one is refused before the slow imports."""
    try:
        sockets = bind_sockets(port, address)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise OSError(f"port {port} is already in use. Stop what uses it, or choose another with --port.") from None
        raise OSError(f"cannot listen on {address}, port {port}: {error.strerror}") from None
    port = sockets[0].getsockname()[1]
    for bound in sockets:
        bound.close()
    return port


def own_hosts(address: str) -> list[str]:
    """The names under which a server that listens on `address` is itself, with the one to show first."""
    if address in ("127.0.0.1", "localhost"):
        return ["localhost", "127.0.0.1"]
    if address not in ("0.0.0.0", "::", ""):
        return [address]
    cards = [entry for entries in psutil.net_if_addrs().values() for entry in entries]
    numbers = [entry.address for entry in cards if entry.family == socket.AF_INET]
    name = socket.gethostname().lower()
    return [
        *sorted(numbers, key=lambda number: ipaddress.ip_address(number).is_loopback),
        "localhost",
        name,
        f"{name}.local",
    ]


def _origin(text: str) -> list[str]:
    """`--origin` as Bokeh lists it. Bokeh takes a missing port for 80, also under https."""
    parts = urlsplit(text if "//" in text else f"//{text}")
    return [f"{parts.hostname}:{port}" for port in ([parts.port] if parts.port else [80, 443])]


def _prepare(addresses: Sequence[str], *, when_idle: bool) -> None:
    """Draw each address once, so that its plots and tables are ready for the first visitor."""
    from .dashboard import Dashboard
    from .visitor import Visitor

    for address in addresses:
        while when_idle and time.monotonic() < Dashboard.last_message + 3:
            time.sleep(0.5)
        Visitor().reply({"open": address})


def serve(address: str, port: int, workers: int, origins: Sequence[str], *, browse: bool) -> None:
    """Serve the dashboard until interrupted."""
    port, hosts, parent = _free_port(address, port), own_hosts(address), os.getpid()
    allowed = [f"{host}:{port}" for host in hosts] + [entry for origin in origins for entry in _origin(origin)]

    from panel.io.server import get_server

    from ..registry import VIEWS
    from .dashboard import TITLE, Dashboard

    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(message)s")
    # A tab that closes while its reply is on the way is no fault.
    logging.getLogger("asyncio").addFilter(lambda log: not (log.exc_info and log.exc_info[0] is WebSocketClosedError))
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell turns it off for a job in the background
    sys.setswitchinterval(0.001)  # the event loop takes turns with the threads that compute
    _prepare(["", "view=survival&tau=0&n_a=100&n_b=100", "view=parsimony"], when_idle=False)
    later = [f"view={view.key}&show={question}" for view in VIEWS.values() for question in view.questions]
    gc.freeze()  # the libraries' objects live for good, so full collections need not stop to walk them
    server = get_server(
        {"/": lambda: Dashboard()},
        port=port,
        address=address,
        websocket_origin=allowed,
        title=TITLE,
        location=False,
        num_procs=workers,
        check_unused_sessions_milliseconds=5000,
    )
    if workers > 1:
        PeriodicCallback(lambda: None if os.getppid() == parent else server.io_loop.stop(), 250).start()
    threading.Thread(target=_prepare, args=(later,), kwargs={"when_idle": True}, daemon=True).start()
    server.start()
    if not task_id():
        url = f"http://{hosts[0]}:{port}/"
        print(f"{TITLE} is at {url} (Ctrl-C stops it)", flush=True)
        if browse:
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
    server.io_loop.start()
