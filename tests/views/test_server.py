import asyncio
import os
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import driving
import psutil
import pytest
from bokeh.util.token import generate_jwt_token, generate_session_id
from tornado.httpclient import HTTPClientError, HTTPRequest
from tornado.websocket import websocket_connect


def accepts(url, origin):
    async def connect():
        request = HTTPRequest(url.replace("http", "ws") + "ws", headers={"Origin": origin})
        (await websocket_connect(request, subprotocols=["bokeh", generate_jwt_token(generate_session_id())])).close()

    with ThreadPoolExecutor(1) as pool:  # Playwright may have an event loop on this thread
        try:
            pool.submit(asyncio.run, connect()).result()
        except HTTPClientError:
            return False
    return True


def test_a_taken_port_gets_one_clear_message():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        done = subprocess.run([driving.IGLASS, "--port", port], capture_output=True, text=True)
    assert done.returncode == 2
    assert done.stderr == f"iglass: port {port} is already in use. Stop what uses it, or choose another with --port.\n"


def test_it_listens_on_loopback_for_its_own_origin_and_named_ones():
    with driving.serving("--origin", "https://class.example.edu") as server:
        listening = [c.laddr.ip for c in psutil.Process(server.pid).net_connections() if c.status == "LISTEN"]
        assert listening == ["127.0.0.1"]
        assert accepts(server.url, server.url.rstrip("/"))
        assert accepts(server.url, "https://class.example.edu")
        assert not accepts(server.url, "http://example.org")
        assert not accepts(server.url, "http://localhost:1")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="workers need fork")
def test_an_interrupt_stops_all_workers():
    with driving.serving("--workers", "2") as server:
        workers = psutil.Process(server.pid).children()
        assert len(workers) == 2
        server.send_signal(signal.SIGINT)
        assert server.stdout.read() == ""  # it ends when the last process that holds the pipe does
        assert server.wait(30) in (0, 130)  # newer versions of Panel stop the workers themselves
