"""A class of 40 on real websockets, then 500 short visits: `python -m benchmarks.classroom [SECONDS]`.

It starts its own server on loopback with two workers. One more visitor runs long simulations throughout, and another
uploads and dates a large file.
"""

import asyncio
import base64
import itertools
import json
import random
import sys
import time
from urllib.parse import parse_qs

import numpy as np
import psutil
from bokeh.util.token import generate_jwt_token, generate_session_id
from markupsafe import Markup
from tornado.httpclient import HTTPRequest
from tornado.websocket import websocket_connect

from iglass.views.kit.sliders import LOCI, N_A, N_B, TAU
from iglass_core import SpeciesTree, simulate_gene_trees
from tests import driving

CLASS, VISITS = 40, 500
VIEWS = ("genealogy", "survival", "correction", "heatmap", "bias")


class Student:
    """Speaks Bokeh's protocol, in which a message is three parts: header, metadata and content."""

    async def join(self, url: str, address: str) -> "Student":
        request = HTTPRequest(
            url.replace("http", "ws") + "ws", headers={"Origin": url.rstrip("/")}, request_timeout=120
        )
        token = generate_jwt_token(generate_session_id())
        self.socket = await websocket_connect(request, subprotocols=["bokeh", token], max_message_size=2**27)
        self.socket.protocol.set_nodelay(True)  # as browsers do, or each message waits 40 ms for an acknowledgement
        await self._read("ACK")
        await self._write("PULL-DOC-REQ", {})
        self.model = (await self._read("PULL-DOC-REPLY"))["doc"]["roots"][0]["id"]
        await self.ask({"open": address})
        return self

    async def _write(self, kind: str, content: dict) -> None:
        for part in ({"msgid": "1", "msgtype": kind}, {}, content):
            await self.socket.write_message(json.dumps(part))

    async def _read(self, kind: str) -> dict:
        while True:
            header, _, content = [json.loads(await self.socket.read_message()) for _ in range(3)]
            assert header["msgtype"] != "ERROR", content
            if header["msgtype"] == kind:
                return content

    async def ask(self, message: dict) -> dict:
        def encode(value):
            if isinstance(value, dict) and set(value) != {"id"}:
                return {"type": "map", "entries": [[key, encode(inner)] for key, inner in value.items()]}
            return value

        event = {
            "type": "event",
            "name": "data_event",
            "values": encode({"model": {"id": self.model}, "data": message}),
        }
        await self._write(
            "PATCH-DOC", {"events": [{"kind": "MessageSent", "msg_type": "bokeh_event", "msg_data": event}]}
        )
        while True:
            for event in (await self._read("PATCH-DOC"))["events"]:
                if event["kind"] == "MessageSent":
                    reply = json.loads(dict(event["msg_data"]["values"]["entries"])["data"])
                    assert reply.get("refused") or 'class="notice"' not in "".join(reply["regions"].values()), reply
                    return reply

    async def finish(self, reply: dict) -> None:
        while reply["progress"] is not None:
            reply = await self.ask({"more": True})


async def move_sliders(url: str, seat: int, seconds: float, pause: float = 1.0) -> list[float]:
    """Reply times for a visitor who steps a slider about once a second, and checks that each reply is their own."""
    rng, times, end = random.Random(seat), [], time.monotonic() + seconds
    own = {"view": VIEWS[seat % len(VIEWS)], "tau": "0.5", "L": "5", "n_a": "4", "n_b": "4", "theta": f"1.{seat}1"}
    student = await Student().join(url, "&".join(f"{key}={value}" for key, value in own.items()))
    while time.monotonic() < end:
        await asyncio.sleep(pause * rng.uniform(0.5, 1.5))
        slider = rng.choice([TAU, LOCI, N_A, N_B])
        own[slider.key] = slider.format(rng.choice(slider.stops[: 20 if slider is not TAU else None]))
        start = time.perf_counter()
        reply = await student.ask({"set": {slider.key: own[slider.key]}})
        times.append(time.perf_counter() - start)
        assert own.items() <= {key: value for key, (value,) in parse_qs(reply["page"]["address"]).items()}.items()
    student.socket.close()
    return times


async def simulate(url: str, seconds: float) -> None:
    student, end = await Student().join(url, "view=concatenation&show=recovery&L=100000"), time.monotonic() + seconds
    for seed in itertools.takewhile(lambda _: time.monotonic() < end, itertools.count(2)):
        await student.finish(await student.ask({"set": {"seed": str(seed)}}))
    student.socket.close()


async def upload(url: str, content: bytes, delay: float = 0, finish: bool = True) -> str:
    """Upload gene trees and wait for their dates. Returns the server's refusal, if any."""
    await asyncio.sleep(delay)
    student, size = await Student().join(url, "view=trees"), 2**20
    try:
        for start in range(0, len(content), size):
            piece = ["big.nwk", base64.b64encode(content[start : start + size]).decode(), start == 0]
            ends = {"first": start == 0, "last": start + size >= len(content)}
            reply = await student.ask({"upload": "files", "size": len(content), "pieces": [piece], **ends})
            if reply.get("refused"):
                return Markup(reply["regions"]["notices"]).striptags()
        if finish:
            await student.finish(reply)
        return ""
    finally:
        student.socket.close()


def large_file(loci: int = 10_000) -> bytes:
    newick = "S0"
    for k in range(1, 20):
        newick = f"({newick}:1,S{k}:{k})"
    trees = simulate_gene_trees(SpeciesTree.from_newick(newick), 4, loci).gene_trees()
    return "\n".join(trees.newicks()).encode()


async def main(url: str, server: psutil.Process, seconds: float) -> None:
    def memory() -> str:
        return f"{sum(process.memory_info().rss for process in server.children()) / 2**20:,.0f}"

    async def watch() -> list[str]:
        return [await asyncio.sleep(seconds / 10) or memory() for _ in range(10)]

    def summary(times: list[list[float]]) -> tuple[float, str]:
        median, high = np.percentile(np.concatenate(times), [50, 95]) * 1000
        return high, f"{sum(map(len, times)):,} replies, median {median:.0f} ms, 95th percentile {high:.0f} ms"

    content = large_file()
    await asyncio.sleep(30)  # the workers build their empty plots
    print(f"memory of both workers at the start: {memory()} MB")
    alone, words = summary([await move_sliders(url, 100 + seat, 20) for seat in range(len(VIEWS))])
    print(f"alone: {words}")
    students = [move_sliders(url, seat, seconds) for seat in range(CLASS)]
    used, _, refusal, *times = await asyncio.gather(
        watch(), simulate(url, seconds), upload(url, content, seconds / 3), *students
    )
    assert not refusal, refusal
    together, words = summary(times)
    print(f"{CLASS} together, with a {len(content) / 2**20:.0f} MB upload: {words} ({together / alone:.1f}× alone)")
    print(f"memory at each tenth of the class: {', '.join(used)} MB")
    for first in range(0, VISITS, 10):
        await asyncio.gather(*(move_sliders(url, 1000 + seat, 0.1, 0.05) for seat in range(first, first + 10)))
    await asyncio.sleep(30)  # a session is kept for 15 s after its connection closes
    print(f"memory after {VISITS} more have come and gone: {memory()} MB")


if __name__ == "__main__":
    with driving.serving("--workers", "2") as running:
        asyncio.run(main(running.url, psutil.Process(running.pid), float(sys.argv[1]) if sys.argv[1:] else 300))
