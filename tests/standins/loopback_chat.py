"""What the Discord and Slack stand-ins share."""

import asyncio
from contextlib import asynccontextmanager, suppress

from aiohttp import web

PATIENCE_SECONDS = 30


async def until(condition):
    """The first true value of `condition()`."""
    async with asyncio.timeout(PATIENCE_SECONDS):
        while not (value := condition()):
            await asyncio.sleep(0.005)
    return value


@asynccontextmanager
async def serving(routes):
    """Yields the address of a server on a free loopback port."""
    app = web.Application()
    app.add_routes(routes)
    runner = web.AppRunner(app, shutdown_timeout=0.1, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    try:
        yield f"http://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


@asynccontextmanager
async def running(bot, is_ready):
    """Runs a bot's coroutine for the length of the block."""
    task = asyncio.create_task(bot)
    try:
        await until(lambda: task.done() or is_ready())
        if task.done():
            task.result()
        yield
    finally:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task
