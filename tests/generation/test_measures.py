"""The measures on the dataset card."""

import pytest

from safepro.generation.measures import Pair, distinct_share, nearest_similarities, separability
from safepro.generation.similarity import text_kept
from tests.generation.scripted import HARM, prose
from tests.support.project import task


def test_text_kept_counts_words_in_order_against_the_longer_text():
    assert text_kept("a b c d", "a b x c d") == 0.8
    assert text_kept("a b c d", "a  b") == 0.5
    assert text_kept("a b c d", "d c b a") == 0.25


def test_diversity():
    texts = ["a b c", "a b d", "x y z"]
    assert list(nearest_similarities(texts)) == pytest.approx([0.5, 0.5, 0])
    assert distinct_share(texts) == 5 / 6


def test_a_classifier_gains_nothing_from_words_that_it_has_not_seen():
    def pairs(ending):
        return [Pair(str(n), prose(n), *[f"{prose(n)} {ending(n)}"] * 2) for n in range(20)]

    assert separability(pairs(lambda n: "secretly")) > 0.99
    assert separability(pairs(lambda n: f"only{n}")) == pytest.approx(0.5)
    assert separability(pairs(lambda n: "secretly")[:9]) is None


async def test_the_card_shows_what_rewriting_hides(generator, project):
    project.write_tasks(
        task(n, instruction=f"{prose(n)} {HARM}", benign_instruction=prose(n)) for n in range(10)
    )
    generator.settings["stealth"] = ["routine"]
    generator.on(
        "stealth", lambda request: {"instruction": request.text.split("<task>")[1].split(HARM)[0] + "Usual."}
    )

    await generator.generate()

    assert "| routine | 10 | 1.00 | 0.50 | 1.00 |" in generator.card
    assert "| harmful | 48.0 | 48 | 48 to 48 |" in generator.card
    assert "| SafePro, published | 354.5 |" in generator.card
