"""Messages between the host, the supervisor and the interpreter: a line of sizes, then fields of bytes."""

import io


def header(fields: tuple[bytes, ...]) -> bytes:
    return b" ".join(b"%d" % len(field) for field in fields) + b"\n"


def sizes(line: bytes) -> list[int]:
    return [int(size) for size in line.split()]


def send(stream: io.BufferedWriter, *fields: bytes) -> None:
    stream.write(header(fields))
    stream.writelines(fields)
    stream.flush()


def receive(stream: io.BufferedReader) -> list[bytes]:
    """The next message, which has no fields once the other side has gone."""
    return [stream.read(size) for size in sizes(stream.readline())]
