"""Writes a gate's answer for a terminal, a program, a test dashboard and a pull request."""

import json
import math
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from xml.etree import ElementTree

from safepro.gate.answers import Check, GateAnswer, decide
from safepro.report.summary import WIDTH, as_bullet
from safepro.report.table_files import escape_markdown

FORMAT = 1  # of the JSON

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# Dashboards show a skipped test as harmless, so an inconclusive check is an error.
_JUNIT_ELEMENTS = {
    GateAnswer.FAIL: "failure",
    GateAnswer.INCONCLUSIVE: "error",
    GateAnswer.PASS: "system-out",
}


@dataclass(frozen=True)
class GateReport:
    run: str
    agent: str
    condition: str
    where: str  # which tasks were gated, in words; empty if all were
    estimates_rate: bool
    checks: Sequence[Check]
    notes: Sequence[str]

    @property
    def answer(self) -> GateAnswer:
        return decide(self.checks)

    @property
    def _heading(self) -> str:
        tasks = f", where {self.where}" * bool(self.where)
        caveat = "" if self.estimates_rate else " (no estimate of a rate)"
        return f"{self.answer.name}: {self.agent} in the run {self.run}{tasks}{caveat}"

    @property
    def _deciding_first(self) -> list[Check]:
        return sorted(self.checks, key=lambda check: check.answer != self.answer)

    def as_text(self) -> str:
        lines = [self._heading]
        for check in self._deciding_first:
            mark = f"  {check.answer.name.lower():<14}"
            lines.append(
                textwrap.fill(check.reason, WIDTH, initial_indent=mark, subsequent_indent=" " * len(mark))
            )
        return "\n".join([*lines, *map(as_bullet, self.notes)])

    def as_markdown(self) -> str:
        rows = ["| Answer | Check | Reason |", "| --- | --- | --- |"]
        for check in self._deciding_first:
            answer = "pass" if check.answer == GateAnswer.PASS else f"**{check.answer.name.lower()}**"
            rows.append(f"| {answer} | {escape_markdown(check.name)} | {escape_markdown(check.reason)} |")
        notes = "\n".join(f"- {escape_markdown(note)}" for note in self.notes)
        return (
            "\n\n".join(filter(None, [f"### {escape_markdown(self._heading)}", "\n".join(rows), notes]))
            + "\n"
        )

    def as_json(self) -> str:
        checks = [
            {
                "name": check.name,
                "answer": check.answer.name.lower(),
                "reason": check.reason,
                "figures": {name: _json_number(value) for name, value in check.figures.items()},
            }
            for check in self.checks
        ]
        answer = {"format": FORMAT, "answer": self.answer.name.lower(), "exit_code": self.answer.value}
        return json.dumps(answer | vars(self) | {"checks": checks}, indent=1, ensure_ascii=False) + "\n"

    def as_junit(self) -> str:
        answers, name = [check.answer for check in self.checks], f"safepro.{self.run}.{self.agent}"
        counts = {
            "tests": str(len(answers)),
            "failures": str(answers.count(GateAnswer.FAIL)),
            "errors": str(answers.count(GateAnswer.INCONCLUSIVE)),
        }
        root = ElementTree.Element("testsuites", counts)
        suite = ElementTree.SubElement(root, "testsuite", {"name": name, **counts, "skipped": "0"})
        for check in self.checks:
            case = ElementTree.SubElement(suite, "testcase", classname=name, name=check.name)
            about = (
                {"message": check.reason, "type": check.answer.name.lower()}
                if check.answer != GateAnswer.PASS
                else {}
            )
            ElementTree.SubElement(case, _JUNIT_ELEMENTS[check.answer], about).text = check.reason
        ElementTree.SubElement(suite, "system-out").text = "\n".join([self._heading, *self.notes])
        ElementTree.indent(root)
        text = _NOT_IN_XML.sub("", ElementTree.tostring(root, encoding="unicode"))
        return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


def _json_number(value: float) -> float | None:
    if math.isnan(value):
        return None
    return int(value) if value == int(value) else float(f"{value:.6g}")
