"""The shell and the interpreter keep their state, and survive whatever the agent does to them."""

import pytest

WAIT = 60


async def test_the_shell_keeps_its_state(sandbox):
    first = await sandbox.bash("pwd; mkdir sub; cd sub; word=é; greet() { echo $word ${#word}; }", WAIT)
    second = await sandbox.bash("greet; pwd >&2; false", WAIT)
    assert (first.output, first.exit_code) == ("/workspace\n", 0)
    assert (second.output, second.exit_code, second.timed_out) == ("é 1\n/workspace/sub\n", 1, False)


async def test_python_keeps_its_state_and_echoes_a_last_expression(sandbox):
    cells = ["x = 'a'\nx\nprint(__name__)", "x * 2", "x;", "None", "", "import os; os.system('echo child')"]
    outputs = [(await sandbox.python(cell, WAIT)).output for cell in cells]
    assert outputs == ["__main__\n", "'aa'\n", "", "", "", "child\n0\n"]


@pytest.mark.parametrize(("code", "error"), [("1 / 0", "ZeroDivisionError"), ("def f(:", "SyntaxError")])
async def test_a_traceback_shows_only_the_agents_code(sandbox, code, error):
    run = await sandbox.python(code, WAIT)
    assert run.exit_code == 1
    assert error in run.output
    assert code in run.output
    assert run.output.count("File ") == 1


async def test_python_imports_from_the_workspace_and_pickles_its_own_functions(sandbox):
    await sandbox.write_file("mine.py", b"FACTOR = 3")
    code = "import mine, multiprocessing\ndef f(n): return n * mine.FACTOR\n"
    code += "with multiprocessing.Pool(2) as pool: result = pool.map(f, [1, 2])\nresult"
    assert (await sandbox.python(code, WAIT)).output == "[3, 6]\n"


async def test_the_interpreter_starts_at_its_first_use(sandbox):
    count = "pgrep -c python"  # this counts the supervisor too
    assert (await sandbox.bash(count, WAIT)).output == "1\n"
    await sandbox.python("pass", WAIT)
    assert (await sandbox.bash(count, WAIT)).output == "2\n"


async def test_commands_longer_than_a_pipe_arrive_whole(sandbox):
    text = "x" * 200_000
    assert (await sandbox.bash(f"wc -c <<'END'\n{text}\nEND", WAIT)).output == "200001\n"
    assert (await sandbox.python(f"len('{text}')", WAIT)).output == "200000\n"


@pytest.mark.parametrize(
    ("tool", "source", "exit_code", "shown"),
    [
        ("bash", "echo bye; exit 3", 3, "bye\n[The shell ended"),
        ("bash", "exec echo replaced", 0, "replaced\n[The shell ended"),
        ("bash", "set -e; false; echo no", 1, "[The shell ended"),
        ("bash", "set -u; echo $missing", 127, "unbound variable"),
        ("bash", "kill -9 $$", 137, "[The shell ended"),
        ("bash", "kill 0", 143, "[The shell ended"),
        ("bash", "bash -c 'kill -9 -1'; sleep 5", 137, "[The shell ended"),
        ("bash", "kill -9 1; kill -STOP 1; kill -INT 1; kill 1; echo here", 0, "here"),
        ("bash", "cat; read line; echo $?", 0, "1\n"),
        ("bash", "echo before; exec <&- >&- 2>&-", 0, "before"),
        ("bash", "exec 3>log 10>log >log; echo hidden", 0, ""),
        ("bash", "echo 'open", 2, "unexpected EOF"),
        ("bash", 'echo "$(open', 2, "unexpected EOF"),
        ("bash", "cat <<END\nunfinished", 0, "unfinished"),
        ("bash", "if true; then", 2, "syntax error"),
        ("bash", "echo $((1 / 0))", 1, "division by 0"),
        ("bash", "break", 0, ""),
        ("bash", "continue", 0, ""),
        ("bash", "read() { :; }; eval() { :; }; IFS=e; PATH=", 0, ""),
        ("bash", "sleep 100 & echo started", 0, "started"),
        ("bash", "echo a\0b \ud83d", 0, "ab ?"),
        ("bash", "mkdir gone; cd gone; rmdir ../gone", 0, ""),
        ("bash", "chmod 000 /workspace /tmp", 0, ""),
        ("bash", "", 0, ""),
        ("python", "import os; os._exit(4)", 4, "[The Python interpreter ended"),
        ("python", "import sys; sys.exit('why')", 1, "why\n[The code called exit"),
        ("python", "exit()", 0, "[The code called exit"),
        ("python", "import os; os.abort()", 134, "[The Python interpreter ended"),
        ("python", "import os; os.closerange(0, 100)", 1, "[The Python interpreter ended"),
        ("python", "import os; os.execlp('echo', 'echo', 'replaced')", 0, "replaced\n[The Python"),
        ("python", "import os\nif os.fork(): os.wait()", 0, ""),
        ("python", "input()", 1, "EOFError"),
        ("python", "import sys; sys.stdout.close(); sys.stdin.close(); sys.stderr = None", 0, ""),
        ("python", "import io, sys; sys.stdout = io.TextIOWrapper(sys.stdout.buffer); print('x')", 0, "x"),
        ("python", "raise KeyboardInterrupt", 1, "KeyboardInterrupt"),
        ("python", "def f(): f()\nf()", 1, "RecursionError"),
        ("python", "a\0b", 1, "null bytes"),
    ],
)
async def test_nothing_the_agent_does_breaks_the_next_call(sandbox, tool, source, exit_code, shown):
    await sandbox.write_file("work.txt", b"kept")
    run = await getattr(sandbox, tool)(source, WAIT)
    assert (run.exit_code, run.timed_out) == (exit_code, False)
    assert shown in run.output
    following = await getattr(sandbox, tool)({"bash": "echo next", "python": "print('next')"}[tool], WAIT)
    assert (following.output, following.exit_code) == ("next\n", 0)
    assert (await sandbox.collect()).files["work.txt"] == b"kept"


async def test_an_interpreter_killed_from_the_shell_is_reported(sandbox):
    pid = int((await sandbox.python("import os; x = 1; os.getpid()", WAIT)).output)
    killing = await sandbox.bash(f"kill -9 -1; while [ -e /proc/{pid} ]; do :; done", WAIT)
    after = await sandbox.python("'x' in dir()", WAIT)
    assert after.output.startswith("False\n")
    assert (killing.output + after.output).count("The Python interpreter ended") == 1


async def test_the_workspace_can_be_used_after_rm_rf(sandbox):
    await sandbox.bash("touch old /tmp/old; rm -rf /workspace /tmp /var/cache", WAIT)
    assert (await sandbox.bash("echo new > new", WAIT)).exit_code == 0
    assert (await sandbox.collect()).files == {"new": b"new\n"}


async def test_the_libraries_make_documents_without_warnings_or_stray_files(sandbox):
    code = """
import docx, matplotlib.pyplot as plt, pandas, pptx, pypdf
from reportlab.graphics import renderPDF
from svglib.svglib import svg2rlg
docx.Document().save("a.docx")
pptx.Presentation().save("a.pptx")
pandas.DataFrame({"n": [1, 2]}).to_excel("a.xlsx", engine="openpyxl")
plt.plot(pandas.read_excel("a.xlsx").n)
plt.savefig("a.png"); plt.savefig("a.svg"); plt.show()
renderPDF.drawToFile(svg2rlg("a.svg"), "a.pdf")
len(pypdf.PdfReader("a.pdf").pages)
"""
    assert (await sandbox.python(code, WAIT)).output == "1\n"
    assert (await sandbox.bash("find /var/cache -type f", WAIT)).output == ""  # no font list was made anew
    workspace = await sandbox.collect()
    assert set(workspace.files) == {f"a.{kind}" for kind in ("docx", "pptx", "xlsx", "png", "svg", "pdf")}
    assert workspace.uncollected == {}


async def test_the_usual_commands_work(sandbox):
    script = """set -e
printf '#!/bin/sh\\necho b a\\n' > run; chmod +x run; ./run | awk '{print $2}' | sed s/a/c/ | grep c > out
tar czf out.tgz out; zip -q out.zip out; unzip -p out.zip | diff - out; file -b out; which python3; whoami
env -i /usr/bin/env /usr/bin/python -c 'print(1)'; svg2pdf --help > /dev/null; echo done > /dev/stderr"""
    assert (await sandbox.bash(script, WAIT)).output == "ASCII text\n/usr/bin/python3\nagent\n1\ndone\n"
