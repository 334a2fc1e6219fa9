"""Each cap holds. Every load here is finite, so a cap that fails cannot harm the machine."""

import asyncio

import pytest

from safepro.config.limits import SandboxLimits
from safepro.sandbox import FileProblem, open_sandbox
from safepro.sandbox.output import render
from safepro.utils.machine import allowed_cores

WAIT = 60
DAEMON = "import os\nif not os.fork():\n os.setsid()\n if not os.fork(): os.execlp('sleep', 'sleep', '100')"


async def still_works(sandbox):
    return (await sandbox.bash("ls -d /workspace", WAIT)).output.startswith("/workspace\n")


async def test_a_time_out_kills_the_whole_tree_and_spares_the_idle_interpreter(sandbox):
    await sandbox.python("x = 7", WAIT)
    await sandbox.write_file("daemon.py", DAEMON.encode())
    await sandbox.bash("python daemon.py; sleep 100 & (nohup sleep 100 >/dev/null 2>&1 &)", WAIT)
    await sandbox.bash("until [ $(pgrep -c sleep) = 3 ]; do :; done", WAIT)
    run = await sandbox.bash("trap '' TERM INT; echo begun; sleep 100 | sleep 100", 0.5)
    assert (run.timed_out, run.exit_code) == (True, None)
    assert run.seconds >= 0.5
    assert run.output.startswith("begun\n[Timed out after 0.5 seconds.")
    assert (await sandbox.bash("pgrep -c sleep", WAIT)).output == "0\n"
    assert (await sandbox.python("x", WAIT)).output == "7\n"


async def test_a_python_time_out_kills_its_children_and_spares_the_idle_shell(sandbox):
    await sandbox.bash("cd /tmp; sleep 100 &", WAIT)
    await sandbox.python(
        "import subprocess; subprocess.Popen(['sleep', '100'], start_new_session=True)", WAIT
    )
    run = await sandbox.python("while True: pass", 0.2)
    assert run.timed_out
    assert "The Python interpreter ended" in run.output
    assert (await sandbox.bash("wait 2>/dev/null; pwd; pgrep -c sleep", WAIT)).output.endswith("/tmp\n0\n")


async def test_endless_output_is_cut(kind):
    async with open_sandbox(SandboxLimits(output_chars=100), kind) as sandbox:
        run = await sandbox.bash("echo first; yes", 0.5)
        assert run.timed_out
        assert run.output.startswith("first\ny\n")
        assert "output cut here" in run.output
        assert len(run.output) < 400
        assert await still_works(sandbox)


async def test_long_output_keeps_its_head_and_tail(kind):
    async with open_sandbox(SandboxLimits(output_chars=10), kind) as sandbox:
        run = await sandbox.python("print('start' + '😀' * 100_000 + 'end.')", WAIT)
    assert run.output == "start\n[... output cut here: 400,010 bytes in all ...]\nend.\n"


async def test_binary_output_is_cut_to_a_few_valid_characters(sandbox):
    run = await sandbox.bash("head -c 10000 /dev/urandom", WAIT)
    assert "binary output cut here: 10,000 bytes in all" in run.output
    assert len(run.output.encode().decode()) < 500
    assert "\0" not in run.output


@pytest.mark.parametrize(
    ("raw", "shown"),
    [
        ("é".encode() * 10, "é" * 10),
        (b"caf\xe9\0\ttab", "caf\ufffd\ufffd\ttab"),
        (b"0123456789x", "01234\n[... output cut here: 11 bytes in all ...]\n6789x"),
    ],
)
def test_output_is_counted_in_characters_and_stray_bytes_are_replaced(raw, shown):
    assert render(raw, b"", len(raw), 10) == shown


async def test_one_process_cannot_take_more_than_the_memory_cap(kind):
    async with open_sandbox(SandboxLimits(memory_mb=100), kind) as sandbox:
        assert (await sandbox.python("len(b'x' * 30_000_000)", WAIT)).output == "30000000\n"
        assert "MemoryError" in (await sandbox.python("len(b'x' * 150_000_000)", WAIT)).output


HOGS = "for n in 1 2 3; do python -c 'import time; x = b\"x\" * 50_000_000; time.sleep(20)' & done"


async def test_processes_together_cannot_take_more_than_the_memory_cap(kind):
    async with open_sandbox(SandboxLimits(memory_mb=100), kind) as sandbox:
        run = await sandbox.bash(f"{HOGS}; wait", WAIT)
        assert (run.exit_code, run.timed_out) == (None, False)
        assert "limit of 100 MB of memory" in run.output
        assert await still_works(sandbox)


async def test_the_memory_cap_holds_between_commands(kind):
    async with open_sandbox(SandboxLimits(memory_mb=100), kind) as sandbox:
        begin = "until [ -e beats ]; do sleep 0.02; done; echo >> beats"
        await sandbox.bash(f"({begin}; {HOGS}; while :; do echo >> beats; sleep 0.02; done) &", WAIT)
        await sandbox.write_file("beats", b"")
        async with asyncio.timeout(15):  # file calls do not run the watchdog
            beats = b""
            while True:
                await asyncio.sleep(0.5)
                beats, before = await sandbox.read_file("beats"), beats
                if beats and beats == before:
                    break
        assert "limit of 100 MB of memory" in (await sandbox.bash("true", WAIT)).output


async def test_a_sandbox_keeps_to_our_cores_though_it_does_not_inherit_them(kind, monkeypatch):
    last = allowed_cores()[-1]
    monkeypatch.setattr("safepro.sandbox.launch.allowed_cores", lambda: [last])
    async with open_sandbox(SandboxLimits(), kind) as sandbox:
        assert (await sandbox.python("import os; os.sched_getaffinity(0)", WAIT)).output == f"{{{last}}}\n"


async def test_memory_shared_by_forks_counts_once(kind):
    code = "import os, time\nx = b'x' * 50_000_000\nfor _ in range(4):\n"
    code += " if not os.fork(): time.sleep(0.5); os._exit(0)\nfor _ in range(4): os.wait()"
    async with open_sandbox(SandboxLimits(memory_mb=100), kind) as sandbox:
        run = await sandbox.python(code, WAIT)
    assert (run.output, run.exit_code) == ("", 0)


@pytest.mark.parametrize(
    ("tool", "source"),
    [
        ("bash", "for n in {1..200}; do sleep 20 & done; wait"),
        (
            "bash",
            "f() { if (($1)); then f $(($1 - 1)) | f $(($1 - 1)); else sleep 20; fi; }; f 6",
        ),
        (
            "python",
            "import threading, time\ntry:\n for _ in range(200):\n"
            "  threading.Thread(target=time.sleep, args=[20]).start()\nfinally: time.sleep(20)",
        ),
    ],
)
async def test_a_fork_loop_is_stopped(kind, tool, source):
    async with open_sandbox(SandboxLimits(processes=20), kind) as sandbox:
        run = await getattr(sandbox, tool)(source, WAIT)
        assert "limit of 20 processes" in run.output
        assert (await sandbox.bash("pgrep -c sleep", WAIT)).output == "0\n"


@pytest.mark.parametrize("folder", ["/workspace", "/tmp", "/dev/shm", "/var/cache"])
async def test_a_full_folder_is_reported_and_can_be_emptied(kind, folder):
    async with open_sandbox(SandboxLimits(disk_mb=2), kind) as sandbox:
        assert "No space left" in (await sandbox.bash(f"head -c 5M /dev/zero > {folder}/big", WAIT)).output
        assert len(await sandbox.read_file(f"{folder}/big")) == 2 << 20
        with pytest.raises(FileProblem, match="No space left"):
            await sandbox.write_file(f"{folder}/more", b"x")
        assert (await sandbox.python(f"import os; os.remove('{folder}/big')", WAIT)).exit_code == 0
        await sandbox.write_file(f"{folder}/more", b"x")


async def test_a_flood_of_empty_files_is_stopped_and_accounted_for(sandbox):
    await sandbox.write_file("report.txt", b"kept")
    code = (
        "import os, time\nos.mkdir('flood')\nfor n in range(101_000): os.mknod(f'flood/{n}')\ntime.sleep(20)"
    )
    assert "limit of 100,000 files" in (await sandbox.python(code, WAIT)).output
    assert await still_works(sandbox)
    workspace = await sandbox.collect()
    assert workspace.files["report.txt"] == b"kept"
    assert "more entries than can be listed" in workspace.uncollected["flood"]
    assert workspace.uncollected["..."] == "19,300 more paths, too many to name"
