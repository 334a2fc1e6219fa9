"""Reading, writing and collecting files."""

import os

import pytest

from safepro.config.limits import SandboxLimits
from safepro.sandbox import FileProblem, open_sandbox

WAIT = 60


@pytest.mark.parametrize(
    ("path", "absolute"),
    [
        ("a/b/é.txt", "/workspace/a/b/é.txt"),
        ("~/a.txt", "/workspace/a.txt"),
        ("~$a.txt", "/workspace/~$a.txt"),
        ("/tmp/new/a.txt", "/tmp/new/a.txt"),
        ("../tmp/a.txt", "/tmp/a.txt"),
    ],
)
async def test_paths_mean_the_same_wherever_the_shell_is(sandbox, path, absolute):
    await sandbox.bash("cd /usr", WAIT)
    await sandbox.write_file(path, b"a longer first draft")
    await sandbox.write_file(path, b"one\n")
    assert (await sandbox.bash(f"echo two >> '{absolute}'", WAIT)).exit_code == 0
    assert await sandbox.read_file(path) == b"one\ntwo\n"


async def test_a_large_reference_file_comes_back_unchanged(sandbox):
    recording = os.urandom(33_000_000)
    await sandbox.write_file("recording.wav", recording)
    assert (await sandbox.collect()).files == {"recording.wav": recording}


@pytest.mark.parametrize(
    ("path", "reading", "writing"),
    [
        ("pipe", "named pipe", "named pipe"),
        ("/tmp", "folder", "folder"),
        ("/dev/zero", "device", "device"),
        ("/proc/self/status", "/proc", "/proc"),
        ("locked", "Permission denied", "Permission denied"),
        ("locked/child", "Not a directory", "not a folder"),
        ("loop", "Too many levels", "Too many levels"),
        ("/usr/new", "No such file", "Read-only"),
        ("", "No such file", "No such file"),
        ("a\0b", "NUL", "NUL"),
        ("x" * 300, "too long", "too long"),
        ("/usr/" + "x/" * 1500, "No such file", "nested too deeply"),
    ],
    ids=lambda value: value[:20].replace("\0", ""),
)
async def test_a_bad_path_is_a_problem_for_the_agent(sandbox, path, reading, writing):
    await sandbox.bash("mkfifo pipe; touch locked; chmod 000 locked; ln -s loop loop", WAIT)
    with pytest.raises(FileProblem, match=reading):
        await sandbox.read_file(path)
    with pytest.raises(FileProblem, match=writing):
        await sandbox.write_file(path, b"x")


async def test_deliverables_outside_the_workspace_are_collected(sandbox):
    await sandbox.bash("echo 1 > ~/a; echo 2 > /tmp/b; echo 3 > /var/tmp/c; echo 4 > /dev/shm/d", WAIT)
    files = (await sandbox.collect()).files
    assert files == {"a": b"1\n", "tmp/b": b"2\n", "tmp/c": b"3\n", "shm/d": b"4\n"}


async def test_names_from_tmp_never_collide_with_the_workspace(sandbox):
    await sandbox.bash("mkdir tmp; echo 1 > tmp/a; echo 2 > tmp_; echo 3 > /tmp/a", WAIT)
    assert (await sandbox.collect()).files == {"tmp/a": b"1\n", "tmp_": b"2\n", "tmp__/a": b"3\n"}


async def test_locked_and_hidden_files_are_collected(sandbox):
    await sandbox.bash("mkdir d; echo 1 > d/.a; chmod 000 d/.a d /workspace", WAIT)
    assert (await sandbox.collect()).files == {"d/.a": b"1\n"}


async def test_all_that_is_left_out_is_named(sandbox):
    await sandbox.bash(
        "echo 1 > a; ln -s a link; ln -s /usr folder; mkfifo pipe; truncate -s 1T sparse", WAIT
    )
    await sandbox.python("import socket; socket.socket(socket.AF_UNIX).bind('socket')", WAIT)
    with pytest.raises(FileProblem, match="1,099,511,627,776 bytes"):
        await sandbox.read_file("sparse")
    workspace = await sandbox.collect()
    assert workspace.files == {"a": b"1\n"}
    assert workspace.uncollected == {
        "link": "a symbolic link",
        "folder": "a symbolic link",
        "pipe": "a named pipe",
        "socket": "a socket",
        "sparse": "its 1,099,511,627,776 bytes go over the limit of 256 MB for all files",
    }


async def test_folders_nested_without_end_are_named(sandbox):
    await sandbox.python("import os\nfor _ in range(3000): os.mkdir('d'); os.chdir('d')", WAIT)
    assert list((await sandbox.collect()).uncollected.values()) == ["a folder nested too deeply"]


async def test_odd_names_become_safe_and_stay_distinct(sandbox, tmp_path):
    names = [b"\xff.docx", b"\xfe.docx", b"a\nb.docx", b"..\\up.docx", b"\xff" * 250 + b".docx"]
    await sandbox.python(f"for name in {names!r}: open(name, 'wb').write(name)", WAIT)
    files = (await sandbox.collect()).files
    assert sorted(files.values()) == sorted(names)
    for name in files:
        assert name.isprintable()
        assert name.endswith(".docx")
        (tmp_path / name).touch(exist_ok=False)


async def test_the_count_cap_keeps_shallow_files_first(kind):
    async with open_sandbox(SandboxLimits(collected_files=3), kind) as sandbox:
        await sandbox.bash("mkdir bulk; touch bulk/{1..3}; echo text | tee report /tmp/memo", WAIT)
        workspace = await sandbox.collect()
    assert set(workspace.files) == {"report", "tmp/memo", "bulk/1"}
    assert workspace.uncollected == dict.fromkeys(["bulk/2", "bulk/3"], "over the limit of 3 files")


async def test_the_size_cap_keeps_small_files_first(kind):
    async with open_sandbox(SandboxLimits(collected_mb=1), kind) as sandbox:
        await sandbox.bash("head -c 1M /dev/zero > bulk; echo text > report", WAIT)
        workspace = await sandbox.collect()
    assert (list(workspace.files), list(workspace.uncollected)) == (["report"], ["bulk"])


async def test_background_work_is_stopped_before_collection(sandbox):
    await sandbox.bash("(while :; do echo x >> log; sleep 0.01; done) & until [ -s log ]; do :; done", WAIT)
    collected = (await sandbox.collect()).files["log"]
    await sandbox.bash("sleep 0.1", WAIT)
    assert await sandbox.read_file("log") == collected
