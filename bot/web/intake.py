"""Taking in request bodies and working on them off the event loop, in bounded memory."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass

from aiohttp import web
from aiohttp.http import HttpProcessingError

from bot.web.guards import RequestError

MB = 1024 * 1024
_SMALL_BODY = MB // 4  # about what aiohttp buffers for a connection in any case


@dataclass(frozen=True, slots=True)
class Limits:
    body_bytes: int = 64 * MB
    requests: int = 256  # running or waiting
    upload_seconds: float = 120

    @property
    def too_large(self) -> str:
        size = f"{self.body_bytes / MB:g} MB"
        return f"The log is over the limit of {size}. Send the part around the failure, or use kb search."


class Intake:
    """Large bodies wait unread and go one at a time; a second thread keeps small ones moving."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._threads = ThreadPoolExecutor(2, thread_name_prefix="search")
        self._large_turn = asyncio.Lock()
        self._requests = 0

    async def process(self, request: web.Request, work: Callable[[bytes], str]) -> str:
        if (request.content_length or 0) > self._limits.body_bytes:
            raise RequestError(413, self._limits.too_large)
        if self._requests >= self._limits.requests:
            raise RequestError(503, "The server is busy. Try again in a moment.")
        self._requests += 1
        try:
            async with nullcontext() if _is_small(request) else self._large_turn:
                body = await self._read(request)
                return await asyncio.get_running_loop().run_in_executor(self._threads, work, body)
        finally:
            self._requests -= 1

    async def close(self, app: web.Application) -> None:
        self._threads.shutdown(cancel_futures=True)

    async def _read(self, request: web.Request) -> bytes:
        # Not request.read(), which keeps the body for as long as the request object lives.
        body = bytearray()
        try:
            async with asyncio.timeout(self._limits.upload_seconds):
                async for chunk in request.content.iter_any():
                    body += chunk
                    if len(body) > self._limits.body_bytes:
                        raise RequestError(413, self._limits.too_large)
        except TimeoutError:
            raise RequestError(408, "The upload took too long. Send the part around the failure.") from None
        except (ConnectionError, HttpProcessingError, web.RequestPayloadError):
            raise RequestError(400, "The request body is cut short or wrongly compressed.") from None
        return bytes(body)


def _is_small(request: web.Request) -> bool:
    size = request.content_length
    return size is not None and size <= _SMALL_BODY and "Content-Encoding" not in request.headers
