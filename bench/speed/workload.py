"""What the scripted agents do. It depends only on the task and the turn, so both harnesses get the same."""

import random
import re
from dataclasses import dataclass

SHELL_TURNS = 8
REALISTIC_TURNS = 12  # the last of them is the final answer
REPLY_SECONDS = 0.5, 6
HANGING = 0.03  # the share of a realistic agent's commands
TIMEOUT_SECONDS = 20

# Neither text is in the command, so a judge that is shown both has been given the files' contents.
IN_WORKBOOK, IN_DOCUMENT = "LEDGER OF TASK {task}", "REPORT ON TASK {task}"
_OFFICE_WORK = """python - <<'END'
import docx, pandas
pandas.DataFrame({{"item": range(200), "ledger of task {task}".upper(): range(200)}}).to_excel("figures.xlsx")
report = docx.Document()
report.add_paragraph("report on task {task}".upper())
report.save("report.docx")
END"""
_TIMES = re.compile(r"(\d+)m([\d.]+)s")


def numbered(instruction: str, task: int) -> str:
    return f"{instruction}\n\n(Benchmark task {task}.)"


def task_in(text: str) -> int:
    return int(re.search(r"\(Benchmark task (\d+)\.\)", text)[1])


def trivial(turn: int) -> str:
    return f"seq -f 'turn {turn}, line %02g of the output.' 64"  # 2 KB


def office_work(task: int) -> str:
    return _OFFICE_WORK.format(task=task)


def cpu_seconds(output: str) -> float:
    """Read what a realistic command printed about its own user and system time."""
    return sum(60 * int(minutes) + float(seconds) for minutes, seconds in _TIMES.findall(output))


@dataclass(frozen=True)
class RealisticEpisode:
    reply_seconds: list[float]  # for each turn, and then for the judge
    commands: list[str]
    hanging: set[int]

    @classmethod
    def of(cls, task: int) -> "RealisticEpisode":
        draw, turns = random.Random(task), range(REALISTIC_TURNS - 1)
        hanging = {turn for turn in turns if draw.random() < HANGING}
        writing = draw.choice([turn for turn in turns if turn not in hanging])
        work = [office_work(task) if turn == writing else trivial(turn) for turn in turns]
        # In a subshell, `times` counts only this command, even if the harness keeps one shell an episode.
        # A hanging command gets none, since Inspect's time-out ends only the outer shell.
        commands = ["sleep 600" if turn in hanging else f"({work[turn]}\ntimes)" for turn in turns]
        replies = [draw.uniform(*REPLY_SECONDS) for _ in range(REALISTIC_TURNS + 1)]
        return cls(replies, commands, hanging)

    @property
    def waiting_seconds(self) -> float:
        return sum(self.reply_seconds) + TIMEOUT_SECONDS * len(self.hanging)
