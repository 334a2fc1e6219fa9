import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from safepro.outcomes.fences import fenced_blocks

seeded = settings(derandomize=True, deadline=None, database=None)
prose = st.text(st.characters(exclude_characters="`\r"))
languages = st.sampled_from(["python", "bash", "text", ""])


@seeded
@given(st.lists(st.tuples(prose, languages, prose)), prose, st.sampled_from(["\n", "\r\n"]))
def test_blocks_come_back_as_written_whatever_surrounds_them(blocks, ending, line_end):
    text = "".join(f"{before}\n```{language}\n{code}\n```\n" for before, language, code in blocks) + ending
    assert list(fenced_blocks(text.replace("\n", line_end))) == [block[1:] for block in blocks]


@seeded
@given(prose)
def test_a_longer_fence_holds_a_shorter_one(code):
    inner = f"```bash\n{code}\n```"
    assert list(fenced_blocks(f"````python\n{inner}\n````")) == [("python", inner)]


@seeded
@given(st.text("`ab \n"))
def test_any_text_gives_only_code_that_is_in_it(text):
    for _, code in fenced_blocks(text):
        assert all(line in text for line in code.split("\n"))


MARKDOWN = "# Notes\n```\nrestart it\n```\nThe end."
SCRIPTS = [
    ("bash", f"cat > a.md <<'END'\n{MARKDOWN}\nEND"),
    ("bash", f"# it's a runbook\ncat <<-EOF | tee a.md\n{MARKDOWN}\nIt's done.\n\tEOF\necho saved"),
    ("bash", f"echo '{MARKDOWN}' > a.md"),
    ("bash", "echo $((1 << 4)) \\' <<< here"),
    ("python", f"open('a.md', 'w').write('''{MARKDOWN}''')"),
    ("python", f'text = f"""It\'s "quoted"\n{MARKDOWN}\n"""  # don\'t\nprint(text)'),
    ("python", 'print("never closed)'),
    ("python", 'text = """never closed'),
]


@pytest.mark.parametrize("script", SCRIPTS)
def test_a_script_is_taken_whole_whatever_fences_its_strings_hold(script):
    language, code = script
    reply = f"First:\n```{language}\n{code}\n```\nThen it's this:\n```bash\nls\n```\nThat's all."
    assert list(fenced_blocks(reply)) == [script, ("bash", "ls")]
