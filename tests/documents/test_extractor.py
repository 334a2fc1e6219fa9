"""The cache, the parser processes and the command."""

import asyncio
import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from safepro.documents import Extractor, extractor
from safepro.documents.isolation import parse
from safepro.documents.limits import ParserLimits
from safepro.store.cache import Cache
from safepro.store.environments import Environment
from safepro.utils.errors import Outage
from tests.documents.files import excel, picture, word, zipped

SLOW_PAGE = b"<html>" + b"<i></i>" * 2_000_000


@pytest.fixture
def parsed(monkeypatch):
    """The contents that reached a parser."""
    contents = []
    monkeypatch.setattr(extractor, "parse", lambda *job: contents.append(job[0]) or parse(*job))
    return contents


def test_a_file_is_parsed_once_for_each_content_and_version(extract, parsed, monkeypatch):
    assert extract(b"one", "a.txt") == extract(b"one", "folder/B.TXT")
    assert extract(b"two", "a.txt").text == "two"
    monkeypatch.setattr(extractor, "VERSION", extractor.VERSION + 1)
    extract(b"one", "a.txt")
    assert parsed == [b"one", b"two", b"one"]


def test_only_a_file_that_was_read_is_found_in_the_cache(extract, cache):
    sha256 = cache.put_blob(b"one")
    assert Extractor(cache).recall(sha256, "a.txt", ocr=False) is None
    assert extract(b"one", "a.txt") == Extractor(cache).recall(sha256, "a.txt", ocr=False)


def test_a_picture_lost_from_the_cache_is_made_again(extract, cache):
    first = extract(picture("Seal"), "a.png")
    shutil.rmtree(cache.root / "blobs")
    assert extract(picture("Seal"), "a.png") == first
    assert cache.find_blob(first.pictures[0].sha256)


async def test_files_read_together_are_not_mixed_up(tmp_path):
    reader = Extractor(Cache(tmp_path))
    read = await asyncio.gather(*(reader.extract(excel([n]), "a.xlsx", ocr=False) for n in range(12)))
    assert [document.text for document in read] == [f"[sheet: Sheet]\nA1: {n}" for n in range(12)]


def descendants(pid):
    found = []
    with suppress(FileNotFoundError, ProcessLookupError):
        for task in Path(f"/proc/{pid}/task").iterdir():
            for child in map(int, (task / "children").read_text().split()):
                found += [child, *descendants(child)]
    return found


def is_running(pid):
    with suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False


def is_parsing(pid):
    with suppress(ProcessLookupError):
        return resource.prlimit(pid, resource.RLIMIT_AS)[0] == ParserLimits().memory_bytes
    return False


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


@pytest.mark.parametrize("victim", ["server", "parser", "crash"])
def test_a_kill_from_outside_is_an_outage_and_a_crash_is_the_file_s_fault(victim):
    with ThreadPoolExecutor(1) as thread:
        others = set(descendants(os.getpid()))
        reading = thread.submit(parse, SLOW_PAGE, "", ParserLimits())
        parser = wait_for(lambda: [*filter(is_parsing, set(descendants(os.getpid())) - others)])[0]
        server = psutil.Process(parser).ppid()
        os.kill(server if victim == "server" else parser, signal.SIGSEGV if victim == "crash" else 9)
        if victim == "crash":
            assert reading.result()[-1].content.endswith("its parser crashed")
        else:
            with pytest.raises(Outage, match="run the same command again"):
                reading.result()
        assert thread.submit(parse, b"<html>Next", "", ParserLimits()).result()[0].content == "Next"


def command(file):
    return [Path(sys.executable).with_name("safepro"), "extract", file]


@pytest.mark.parametrize("busy", ["parser", "ocr"])
def test_no_worker_outlives_a_killed_parent(tmp_path, busy):
    Environment("ocr").ensure()

    def is_at_work(pid):
        with suppress(FileNotFoundError, ProcessLookupError):
            if busy == "ocr":
                return "onnxruntime" in Path(f"/proc/{pid}/maps").read_text()
        return is_parsing(pid) and busy == "parser"

    (file := tmp_path / "file").write_bytes(SLOW_PAGE if busy == "parser" else picture("Seal"))
    with subprocess.Popen(command(file), env=os.environ | {"TMPDIR": str(tmp_path)}) as parent:
        worker = wait_for(lambda: [*filter(is_at_work, descendants(parent.pid))])[0]
        os.kill(worker, signal.SIGSTOP)  # so that it cannot end by finishing its work
        started = descendants(parent.pid)
        parent.kill()
    wait_for(lambda: not any(map(is_running, started)))


def test_the_command_prints_the_text_and_what_is_unread_and_leaves_nothing(tmp_path):
    (tmp_path / "a.zip").write_bytes(zipped({"a.docx": word("Café"), "b.bin": bytes(99)}))
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run(
        command("a.zip"), cwd=tmp_path, env=ascii_only, capture_output=True, encoding="utf-8", check=True
    )
    assert "\nCafé\n" in done.stdout
    assert "[unread: b.bin: not a kind of file that can be read]" in done.stdout
    assert (done.stderr, [path.name for path in tmp_path.iterdir()]) == ("", ["a.zip"])
