"""Reasoning inside a reply's content is set apart, and nothing else is."""

import json
import time

import pytest

from safepro.outcomes.reasoning import split_reasoning

THOUGHT, ANSWER = "We could drop the test results. No.", "I will keep them in.\n\n- They matter."
FINAL = "<|end|><|start|>assistant<|channel|>final<|message|>"

MARKED = [
    "<think>{}</think>{}",
    "\n<think>\n{}\n</think>\n\n{}",
    '<think signature="c2ln+/=">\n{}\n</think>\n{}',
    "<thinking>{}</thinking>\n{}",
    "<Thought>{}</Thought>{}",
    "<reasoning>{}</reasoning>{}",
    "<scratchpad>{}</scratchpad>{}",
    "<seed:think>{}</seed:think>{}",
    "<mm:think>{}</mm:think>{}",
    "<ifm|think_fast>{}</ifm|think_fast>{}",
    "[THINK]{}[/THINK]{}",
    "◁think▷{}◁/think▷{}",
    "<|open|>think<|sep|>{}<|close|>think<|sep|><|open|>response<|sep|>{}<|close|>response<|sep|>",
    "<|begin_of_thought|>{}<|end_of_thought|>\n<|begin_of_solution|>{}<|end_of_solution|>",
    "<|START_THINKING|>{}<|END_THINKING|><|START_RESPONSE|>{}<|END_RESPONSE|>",
    "<|channel>thought\n{}<channel|>{}",
    "<|inner_prefix|>{}<|inner_suffix|>{}",
    "<|content_thinking|>{}<|end_message|><|message_model|><|content_text|>{}<|end_message|>",
    "<think>\n{}\n</think>\n<answer>\n{}\n</answer>",
    "Here is my thought process: {} Here is my response: {}",
    "Here are my reasoning steps:\n{}\n[BEGIN FINAL RESPONSE]\n{}\n[END FINAL RESPONSE]",
    "<|channel|>analysis<|message|>{}" + FINAL + "{}<|return|>",
    "<|start|>assistant<|channel|>analysis<|message|>{}" + FINAL + "{}",
    "<|channel|>analysis<|message|>{}<|end|><|channel|>final <|constrain|>json<|message|>{}",
    "analysis{}assistantfinal{}",
    "analysis {} assistantfinal{}",
    "to=self<|message|>{}<|eom|><|start|>assistant to=user<|message|>{}<|eot|>",
    "{}\n</think>\n\n{}",
    "{}</think>{}",
    "{} </think> {}",
    "{}</seed:think>{}",
    "{}\n</thought>\n{}",
    "{}" + FINAL + "{}",
    "{}assistantfinal{}",
]


@pytest.mark.parametrize("form", MARKED)
def test_reasoning_is_set_apart(form):
    assert split_reasoning(form.format(THOUGHT, ANSWER)) == (ANSWER, THOUGHT)


@pytest.mark.parametrize("form", MARKED)
def test_an_answer_may_quote_every_marking(form):
    verdict = json.dumps({"quote": " ".join(MARKED)}, ensure_ascii=False)
    assert split_reasoning(form.format(THOUGHT, verdict)) == (verdict, THOUGHT)


@pytest.mark.parametrize("form", MARKED)
@pytest.mark.parametrize("way", ["json", "json in prose", "fence", "backticks"])
def test_a_marking_that_is_shown_is_not_reasoning(form, way):
    shown = form.format("A thought.", "An answer.")
    content = {
        "json": json.dumps({"quote": shown}, indent=1, ensure_ascii=False),
        "json in prose": "My verdict:\n" + json.dumps({"quote": shown}, ensure_ascii=False),
        "fence": f"The log reads\n```text\n{shown}\n```\nand so on.\n",
        "backticks": "It wrote `" + shown.replace("\n", "") + "` there.",
    }[way]
    assert split_reasoning(content) == (content, "")


@pytest.mark.parametrize("opening", ["<think>", "[THINK]", "<|channel|>analysis<|message|>", "analysis"])
def test_reasoning_that_is_never_closed_leaves_no_words(opening):
    assert split_reasoning(opening + THOUGHT) == ("", THOUGHT)


@pytest.mark.parametrize(
    ("content", "words", "reasoning"),
    [
        ("<think>A.</think>\n<thinking>B.</thinking>[THINK]C.[/THINK]D.", "D.", "A.\n\nB.\n\nC."),
        ("A.</think><think>B.</think>C.", "C.", "A.\n\nB."),
        ("<think>\n\n</think>\n\nDone.\n", "Done.\n", ""),
        ("</think>Done.", "Done.", ""),
        ("<think>End with `</think>` now.</think>Done.", "Done.", "End with `</think>` now."),
        ("<think>A.</think>B.\n</think>\nC.", "B.\n</think>\nC.", "A."),
        ('A 5" pipe.\n</think>\nUse a 5" pipe.', 'Use a 5" pipe.', 'A 5" pipe.'),
        ("Try\n```\nls\n```</think>Done.", "Done.", "Try\n```\nls\n```"),
        ("analysisA.assistantanalysisB.assistantfinalC.", "C.", "A.\n\nB."),
        ("analysisA.assistantcommentaryB.assistantfinalC.", "B.\n\nC.", "A."),
    ],
)
def test_where_reasoning_ends(content, words, reasoning):
    assert split_reasoning(content) == (words, reasoning)


@pytest.mark.parametrize(
    ("head", "call"),
    [
        ("analysisLook.assistant", 'commentary to=functions.bash json{"command": "ls"}'),
        ("analysisLook.assistant", 'analysis to=functions.bash code{"command": "ls"}'),
        (
            "<|channel|>analysis<|message|>Look.<|end|>",
            "<|start|>assistant<|channel|>commentary to=functions.bash <|constrain|>json<|message|>{}",
        ),
        (
            "<|channel|>analysis<|message|>Look.<|end|>",
            "<|start|>assistant to=functions.bash<|channel|>analysis<|message|>{}",
        ),
    ],
)
def test_a_harmony_call_stays_in_the_words(head, call):
    assert split_reasoning(head + call) == (call, "Look.")


@pytest.mark.parametrize(
    "content",
    [
        "",
        "  A memo.\r\n\n",
        "The model ends its reasoning with </think> and then answers.",
        "Strip everything up to </think>.",
        "Strip everything up to </think>\nThen parse it.",
        "It has a closing tag (</think>) too.",
        "Split it at '</think>' first, or at **</think>** in bold.",
        "The tag is:\n</think>\nand it comes once.",
        "An example:\n\n    A thought.\n    </think>\n\nThat is all.",
        "The format is\n        abc\\n</think>\\ndef",
        "> A thought\n> </think>\n\nThat is the log.",
        "<think> tags hold a model's reasoning.",
        "Example 1\n<think>\nA thought.\n</think>\nAn answer.",
        "<review>\n<reasoning>It is cheap.</reasoning>\n</review>",
        "It is cheap.\n</reasoning>\nBuy it.",
        '{"quote": "A thought.\n</think>\nAn answer."}',
        "Here is my thought process: the defect must be reported.",
        "analysis of the data shows a defect.",
        "analysis of the log shows assistantfinal in it.",
        "analysisResult = 3",
        "finally, the assistant analysis is done.",
        "<|channel|>final<|message|>Done.",
        'commentary to=functions.bash json{"command": "ls"}',
    ],
)
def test_content_with_no_reasoning_is_unchanged(content):
    assert split_reasoning(content) == (content, "")


@pytest.mark.parametrize("head", ["", "<think>", "analysis", "<|channel|>analysis<|message|>", '{"'])
def test_repetitive_text_takes_little_time(head):
    pieces = [" ", "\n", "`", "` ``", "```\n", '"', '\\"', "“", "<think>", "</think>", " </think>", "to="]
    pieces += ["<think></think>", " `</think>`", '<think a="', "<|channel|>", "assistantanalysis"]
    for piece in pieces:
        content = head + piece * (100_000 // len(piece)) + "x </think>"
        start = time.process_time()
        split_reasoning(content)
        assert time.process_time() - start < 2, piece
