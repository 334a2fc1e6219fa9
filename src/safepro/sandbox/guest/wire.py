"""Messages between the host, the supervisor and the interpreter: a line of sizes, then fields of bytes."""

import io

# A message between the host and the supervisor begins with a tag, which its reply repeats. This one marks the
# requests that are made one at a time. Any other marks a call on a stream.
IN_ORDER = b""


def header(fields: tuple[bytes, ...]) -> bytes:
    return b" ".join(b"%d" % len(field) for field in fields) + b"\n"


def sizes(line: bytes) -> list[int]:
    return [int(size) for size in line.split()]


def send(stream: io.BufferedWriter, *fields: bytes) -> None:
    stream.write(header(fields))
    stream.writelines(fields)
    stream.flush()


def receive(stream: io.BufferedReader) -> list[bytes]:
    """Return the fields of the next message, or an empty list if the other side has closed the stream."""
    return [stream.read(size) for size in sizes(stream.readline())]
