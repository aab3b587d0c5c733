"""Runs beside a model server that has no network, and carries requests to it from a Unix socket.

    referee ── Unix socket ── relay ── loopback, inside the server's network namespace ── server

It ends the server when its own input closes, so no server outlives the process that asked for it.
It is run as a script, and uses only the standard library.
"""

import asyncio
import json
import os
import signal
import socket
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

_GRACE_S = 10


async def _copy(source: asyncio.StreamReader, target: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        while chunk := await source.read(1 << 16):
            target.write(chunk)
            await target.drain()
    # A server that sees its client leave stops working on the answer.
    target.close()


async def _run(command: list[str], told_to_stop: "asyncio.Future[Any]") -> int:
    if sys.platform == "win32":
        raise NotImplementedError
    process = await asyncio.create_subprocess_exec(
        *command, stdin=asyncio.subprocess.DEVNULL, start_new_session=True
    )
    ended = asyncio.create_task(process.wait())
    await asyncio.wait([ended, told_to_stop], return_when=asyncio.FIRST_COMPLETED)
    for number in (signal.SIGTERM, signal.SIGKILL):
        with suppress(OSError):
            os.killpg(process.pid, number)
        await asyncio.wait([ended], timeout=_GRACE_S)
    return 1 if told_to_stop.done() else await ended


async def _main(plan: dict[str, Any]) -> int:
    if sys.platform == "win32":
        raise NotImplementedError

    async def carry(from_client: asyncio.StreamReader, to_client: asyncio.StreamWriter) -> None:
        try:
            from_server, to_server = await asyncio.open_connection("127.0.0.1", plan["port"])
        except OSError:
            to_client.close()
        else:
            await asyncio.gather(_copy(from_client, to_server), _copy(from_server, to_client))

    orders = asyncio.StreamReader()
    await asyncio.get_running_loop().connect_read_pipe(
        lambda: asyncio.StreamReaderProtocol(orders), sys.stdin
    )
    told_to_stop = asyncio.create_task(orders.read(1))
    await asyncio.start_unix_server(carry, sock=socket.socket(fileno=plan["listener"]))
    prepared = Path(plan["prepared"])
    if plan["prepare"] and not prepared.exists():
        if status := await _run(plan["prepare"], told_to_stop):
            return status
        prepared.touch()
    return await _run(plan["command"], told_to_stop)


if __name__ == "__main__":
    try:
        sys.exit(asyncio.run(_main(json.loads(sys.argv[1]))))
    except OSError as error:
        sys.exit(str(error))
