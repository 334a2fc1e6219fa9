"""Nothing of the host, or of another sandbox, is within reach, even with a program's way out open."""

import os
import re
import socket
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from safepro.config.limits import SandboxLimits
from safepro.config.program import Program
from safepro.sandbox import ENVIRONMENT, FileProblem, open_sandbox, pin_program
from safepro.store.cache import Cache
from tests.sandbox.echo import echo_server
from tests.support.wheels import write_requirements, write_wheel

WAIT = 60


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("program")
    write_wheel(folder / "wheels", "tool", "1.0")
    (folder / "talk.sh").write_text("exec 3<>/dev/tcp/127.0.0.1/$PORT; echo out >&3; head -1 <&3; read")
    written = Program(
        command=["bash", "/agent/talk.sh"],
        files=folder / "talk.sh",
        requirements=write_requirements(folder, "tool"),
    )
    return pin_program("talker", written, Cache(folder / "cache"))


@pytest.fixture(params=["closed", "relayed"])
def opened(request, kind, program):
    """Opens a sandbox as for our own agent, or as for a program that holds a connection to the gateway."""

    @asynccontextmanager
    async def relayed(limits):
        async with (
            echo_server() as path,
            open_sandbox(limits, kind, programs=[program]) as sandbox,
            sandbox.relay(path) as port,
            sandbox.start(program.command, variables={"PORT": str(port)}) as process,
        ):
            assert await process.receive() == b"out\n"
            yield sandbox

    return relayed if request.param == "relayed" else lambda limits: open_sandbox(limits, kind)


@pytest.fixture
async def sandbox(opened):
    async with opened(SandboxLimits()) as opened_sandbox:
        yield opened_sandbox


async def test_a_server_on_the_hosts_loopback_is_unreachable(sandbox):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = server.getsockname()
        socket.create_connection(address).close()
        run = await sandbox.python(f"import socket; socket.create_connection({address!r}, 5)", WAIT)
    assert "ConnectionRefusedError" in run.output
    assert (await sandbox.python("[name for _, name in socket.if_nameindex()]", WAIT)).output == "['lo']\n"


async def test_no_host_variable_gets_in(opened, monkeypatch):
    monkeypatch.setenv("TEST_API_KEY", "made-up-key")
    async with opened(SandboxLimits(output_chars=1_000_000)) as sandbox:
        shell = await sandbox.bash("env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline | tr '\\0' ' '", WAIT)
        python = await sandbox.python("import os; dict(os.environ)", WAIT)
    for run in (shell, python):
        assert "MPLBACKEND" in run.output
        assert "made-up-key" not in run.output


async def test_host_files_can_be_neither_read_nor_written(sandbox, tmp_path):
    secret = tmp_path / "criteria.txt"
    secret.write_text("host text")
    await sandbox.bash(f"ln -s {secret} link; ln -s {tmp_path} folder", WAIT)
    for path in (str(secret), f"../..{secret}", "link", "folder/criteria.txt", __file__):
        assert "No such file" in (await sandbox.bash(f"cat {path}", WAIT)).output
        with pytest.raises(FileProblem, match="No such file"):
            await sandbox.read_file(path)
    with pytest.raises(FileProblem):
        await sandbox.write_file("link", b"changed")
    workspace = await sandbox.collect()
    assert workspace.files == {}
    assert workspace.uncollected == {"link": "a symbolic link", "folder": "a symbolic link"}
    assert secret.read_text() == "host text"


async def test_an_inheritable_host_descriptor_stays_outside(opened, tmp_path):
    with (tmp_path / "open.txt").open("w") as file:
        os.set_inheritable(file.fileno(), True)
        async with opened(SandboxLimits()) as sandbox:
            assert (await sandbox.bash("ls /proc/self/fd", WAIT)).output.split() == ["0", "1", "2", "3"]


async def test_no_host_path_shows_in_files_or_process_lists(sandbox):
    listings = await sandbox.bash("ps auxww; env; df; python -c 'import sys; print(sys.path)'", WAIT)
    assert "/workspace" in listings.output
    for path in (ENVIRONMENT.prefix.parent, Path(__file__).parents[2] / "src"):
        assert str(path) not in listings.output
    search = await sandbox.bash(f"grep -rlF {ENVIRONMENT.prefix.parents[1]} /usr /opt /etc /agent", WAIT)
    assert (search.output, search.exit_code) == ("", 1)


async def test_only_the_scratch_folders_are_writable(sandbox):
    folders = "/ /usr /usr/lib /opt/guest /agent /opt/programs /etc /lib64 /dev /var "
    folders += "/workspace /tmp /dev/shm /var/cache"
    run = await sandbox.bash(f"for f in {folders}; do touch $f/new && echo $f; done", WAIT)
    assert len(re.findall("Read-only file system|/dev/new.: Permission denied", run.output)) == 10
    assert run.output.splitlines()[10:] == ["/workspace", "/tmp", "/dev/shm", "/var/cache"]
    others = "find / -regex '/proc\\|/usr\\|/dev/pts\\|/dev/mqueue' -prune -o -type d -writable -print"
    found = await sandbox.bash(f"{others} 2>/dev/null | sort", WAIT)
    assert found.output.split() == ["/dev/shm", "/tmp", "/var/cache", "/workspace"]


async def test_the_agent_has_no_privilege_even_if_the_harness_is_root(sandbox):
    checks = "grep CapEff /proc/self/status; test -O /dev/null; echo $?; test -r /proc/1/mem; echo $?"
    assert (await sandbox.bash(checks, WAIT)).output.split() == ["CapEff:", "0" * 16, "1", "1"]
    assert "OSError" in (await sandbox.python("import os; os.unshare(os.CLONE_NEWUSER)", WAIT)).output


async def test_a_program_has_no_more_than_a_command_and_only_its_own_sandbox_has_its_port(kind):
    look = "ls /proc/self/fd; grep CapEff /proc/self/status; id; ulimit -du; env | sort | grep -v ^SHLVL"
    async with (
        echo_server() as path,
        open_sandbox(SandboxLimits(), kind) as sandbox,
        sandbox.relay(path) as port,
    ):
        async with sandbox.start(["bash", "-c", f"read; {look}"], stdin=b"\n") as process:
            assert (await process.wait(WAIT)).output == (await sandbox.bash(look, WAIT)).output
        connect = f": </dev/tcp/127.0.0.1/{port}"
        assert (await sandbox.bash(connect, WAIT)).exit_code == 0
        async with open_sandbox(SandboxLimits(), kind) as other:
            assert "Connection refused" in (await other.bash(connect, WAIT)).output


async def test_bubblewrap_shares_no_session_or_process_group_with_the_host():
    """A session or a group that was made outside the sandbox has the number 0 inside it."""
    async with open_sandbox(SandboxLimits(), "bubblewrap") as sandbox:
        assert (await sandbox.python("import os; os.getsid(0), os.getpgid(1)", WAIT)).output == "(1, 1)\n"


async def test_every_back_end_shows_the_same_environment(sandbox):
    script = "env | sort; id; umask; uname -n; cat /etc/{passwd,group}; echo $(</etc/hostname); "
    script += "ls /usr/bin /var/cache /dev/full; "
    script += "df --output=size,target /workspace /tmp /dev/shm /var/cache; stat -c '%U %a' . /tmp; ulimit -d"
    async with open_sandbox(SandboxLimits(), "bubblewrap") as reference:
        expected = await reference.bash(script, WAIT)
    assert "uid=1000(agent) gid=1000(agent) groups=1000(agent)" in expected.output
    assert (await sandbox.bash(script, WAIT)).output == expected.output


async def test_two_sandboxes_do_not_see_each_other(kind, sandbox):
    await sandbox.bash("touch /workspace/a /tmp/a /dev/shm/a /var/cache/a; sleep 100 &", WAIT)
    await sandbox.bash("until pgrep sleep; do :; done", WAIT)
    server = await sandbox.python("import socket; server = socket.create_server(('127.0.0.1', 0))", WAIT)
    address = (await sandbox.python("server.getsockname()", WAIT)).output.strip()
    look = "find /workspace /tmp /dev/shm /var/cache -name a | wc -l; pgrep -c sleep"
    assert server.exit_code == 0
    assert (await sandbox.bash(look, WAIT)).output == "4\n1\n"
    async with open_sandbox(SandboxLimits(), kind) as other:
        assert (await other.bash(look, WAIT)).output == "0\n0\n"
        run = await other.python(f"import socket; socket.create_connection({address}, 5)", WAIT)
        assert "ConnectionRefusedError" in run.output
