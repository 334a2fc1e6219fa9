"""A server on a Unix socket that sends back what it gets."""

import asyncio
from contextlib import asynccontextmanager, closing
from pathlib import Path
from tempfile import TemporaryDirectory


@asynccontextmanager
async def echo_server():
    async def echo(reader, writer):
        with closing(writer):
            while data := await reader.read(1 << 16):
                writer.write(data)
                await writer.drain()

    with TemporaryDirectory() as folder:  # pytest's folders are too long for a socket's path
        async with await asyncio.start_unix_server(echo, path := Path(folder, "echo")):
            yield path
