"""Programs that run beside the agent's commands, and the relay to the host."""

import asyncio
import hashlib
import os

from safepro.config.limits import SandboxLimits
from safepro.sandbox import open_sandbox
from safepro.sandbox.streams import MAX_CONNECTIONS
from tests.sandbox.echo import echo_server

WAIT = 60


async def test_a_program_gets_its_input_and_variables_and_gives_its_output(sandbox):
    script, large = 'sha256sum; echo "$WHO $PWD $USER" >&2; exit 3', os.urandom(1 << 20)
    async with sandbox.start(["bash", "-c", script], variables={"WHO": "é=1"}, stdin=large) as process:
        run = await process.wait(WAIT)
    assert run.output == f"{hashlib.sha256(large).hexdigest()}  -\né=1 /workspace agent\n"
    assert (run.exit_code, run.timed_out) == (3, False)
    assert (await sandbox.bash("echo ${WHO-unset}", WAIT)).output == "unset\n"
    async with sandbox.start(["absent"], stdin=b"unread") as process:
        run = await process.wait(WAIT)
    assert (run.output, run.exit_code) == ("Cannot run absent: No such file or directory\n", 127)


async def test_a_time_out_or_a_stop_ends_a_program_and_its_children_and_keeps_its_work(sandbox):
    script = "echo draft > $0; echo working >&2; set -m; sleep 100 & echo; sleep 100"
    async with sandbox.start(["bash", "-c", script, "a"]) as process:
        await process.receive()
        late = await process.wait(0)
    async with sandbox.start(["bash", "-c", script, "b"]) as process:
        await process.receive()
        waiting = asyncio.create_task(process.wait())
        stopped = await process.stop()
        assert await waiting == stopped
        assert await process.receive() == b""
        assert not await process.send(b"more")
    assert (late.output, late.exit_code, late.timed_out) == (
        "working\n[Timed out after 0 seconds.]\n",
        None,
        True,
    )
    assert (stopped.output, stopped.exit_code, stopped.timed_out) == ("working\n", None, False)
    assert (await sandbox.bash("while pgrep sleep >/dev/null; do :; done", WAIT)).exit_code == 0
    assert (await sandbox.collect()).files == {"a": b"draft\n", "b": b"draft\n"}


async def test_a_stop_ends_children_that_are_being_started_in_groups_of_their_own(sandbox):
    script = "set -m; for i in {1..100}; do sleep 100 & [ $i = 20 ] && echo; done; wait"
    for _ in range(3):
        async with sandbox.start(["bash", "-c", script]) as process:
            await process.receive()
            await process.stop()
    assert (await sandbox.bash("while pgrep sleep >/dev/null; do :; done", WAIT)).exit_code == 0


async def test_a_stop_spares_the_others_in_a_group_that_a_child_has_joined(sandbox):
    supervisor, shell = (await sandbox.bash("x=7; ps -o pgid= -p 1,$$", WAIT)).output.split()
    script = "import os, sys, time\nif not os.fork(): os.setpgid(0, int(sys.argv[1])); os.write(1, b'.')\n"
    for group in {supervisor, shell} - {"0"}:  # under Apptainer, the supervisor's group is out of sight
        async with sandbox.start(["python", "-c", f"{script}time.sleep(100)", group]) as process:
            assert await process.receive() == b"."
            await process.stop()
            assert await asyncio.wait_for(process.receive(), WAIT) == b""  # the child held this pipe too
        assert (await sandbox.bash("echo $x", WAIT)).output == "7\n"


async def test_a_program_that_has_ended_takes_no_input_though_a_daemon_holds_its_pipe(sandbox):
    async with sandbox.start(["bash", "-c", "set -m; sleep 100 <&0 &"]) as process:
        assert (await process.wait(WAIT)).exit_code == 0
        assert not await process.send(b"more")


async def test_a_program_on_stdio_answers_during_a_command_and_outlives_its_time_out(sandbox):
    async with sandbox.start(["bash", "-c", "cat | tee said"]) as process:
        command = asyncio.create_task(sandbox.bash("until grep -qs one said; do :; done", WAIT))
        await process.send(b"one\n")
        assert await process.receive() == b"one\n"
        assert (await command).exit_code == 0
        assert (await sandbox.bash("sleep 100", 0.01)).timed_out
        await process.send(b"two\n")
        assert await process.receive() == b"two\n"


async def test_the_caps_hold_for_a_program(kind):
    script = "for i in {1..12}; do sleep 100 & done; wait"
    async with (
        open_sandbox(SandboxLimits(processes=10), kind) as sandbox,
        sandbox.start(["bash", "-c", script], stdin=b"") as process,
    ):
        run = await process.wait(WAIT)
    assert (run.exit_code, run.timed_out) == (None, False)
    assert "limit of 10 processes" in run.output


async def test_the_relay_carries_large_and_many_connections_until_it_is_closed(sandbox):
    script = """
import os, socket, threading
def echoed(connection, data):
    def send():
        connection.sendall(data)
        connection.shutdown(socket.SHUT_WR)
    threading.Thread(target=send).start()
    with connection, connection.makefile("rb") as file:
        return file.read() == data
sizes = [3 << 20, *[10] * count]
connections = [socket.create_connection(("127.0.0.1", port)) for _ in sizes]
sum(echoed(connection, os.urandom(size)) for connection, size in zip(connections, sizes))
"""
    async with echo_server() as path, sandbox.relay(path) as port:
        run = await sandbox.python(f"port, count = {port}, {MAX_CONNECTIONS + 5}\n{script}", WAIT)
    assert run.output == f"{MAX_CONNECTIONS + 6}\n"
    run = await sandbox.python("socket.create_connection(('127.0.0.1', port))", WAIT)
    assert "ConnectionRefusedError" in run.output


async def test_a_connection_is_closed_if_the_hosts_socket_is_gone(sandbox, tmp_path):
    async with sandbox.relay(tmp_path / "gone") as port:
        run = await sandbox.bash(f"cat </dev/tcp/127.0.0.1/{port}", WAIT)
    assert (run.output, run.exit_code) == ("", 0)
