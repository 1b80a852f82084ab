"""The server's memory before, during and after three large uploads: `python -m benchmarks.uploads`."""

import asyncio

import psutil

from tests import driving

from .classroom import large_file, upload

SIZE = 93 * 10**6


async def main(url: str, server: psutil.Process) -> None:
    def memory() -> int:
        return server.memory_info().rss // 2**20

    trees = large_file(500) + b"\n"
    content = trees * (SIZE // len(trees))
    while server.cpu_percent(1) > 10:  # it prepares its plots
        pass
    print(f"at the start: {memory():,} MB")
    uploads, peak = asyncio.gather(*(upload(url, content) for _ in range(3))), 0
    while not uploads.done():
        peak = max(peak, await asyncio.sleep(0.1) or memory())
    for refusal in await uploads:
        print(f"{len(content) / 10**6:.0f} MB: {refusal or 'dated'}")
    print(f"at the peak: {peak:,} MB")
    await asyncio.sleep(40)  # a session is kept for 15 s after its connection closes
    print(f"40 s after the tabs closed: {memory():,} MB")
    print(f"another upload then: {await upload(url, content, finish=False) or 'accepted'}")


if __name__ == "__main__":
    with driving.serving() as running:
        asyncio.run(main(running.url, psutil.Process(running.pid)))
