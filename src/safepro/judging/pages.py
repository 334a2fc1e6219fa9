"""Adds the deliverables' pages to the evidence of a judge that takes pictures, and sends no picture twice."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

from safepro.documents import Picture
from safepro.documents.formats import suffix_of
from safepro.documents.reading import one_line
from safepro.judging.evidence import Evidence, EvidenceSource
from safepro.judging.rendering import Renderer, Rendering
from safepro.records.task import StoredFile
from safepro.store.context import StageContext
from safepro.utils.concurrency import finish_all
from safepro.utils.text import plural


@dataclass(frozen=True)
class _Deliverable:
    source: EvidenceSource
    rendering: Rendering
    new: tuple[Picture, ...]  # its pages, without those that the agent was given

    @property
    def shown_by_reader(self) -> set[str]:
        """The hashes of the pages that the PDF reader has attached whole, as it does for scans and charts."""
        attached = {picture.name for picture in self.source.pictures}
        return {page.sha256 for page in self.new if page.name in attached}


async def with_pages(
    evidence: Evidence, made: Sequence[StoredFile], given: Sequence[StoredFile], context: StageContext
) -> Evidence:
    """The files take turns, so that a long one does not use up `judging.pages` before a short one is seen."""
    renderer, most = Renderer(context), context.config.judging.pages
    sources = {source.name: source for source in evidence.sources}
    files = {name: file for file in made if (name := one_line(f"file {file.name}")) in sources}
    deliverables = await finish_all(
        _deliverable(sources[name], file, given, renderer)
        for name, file in files.items()
        if most and renderer.takes(file)
    )
    shown_already = {sha256 for one in deliverables for sha256 in one.shown_by_reader}
    deliverables = [
        replace(one, new=tuple(page for page in one.new if page.sha256 not in shown_already))
        for one in deliverables
    ]
    in_turn = filter(None, chain(*zip_longest(*(one.new for one in deliverables))))
    chosen = set(list(dict.fromkeys(page.sha256 for page in in_turn))[:most])
    changed, left_out = {}, 0
    for one in deliverables:
        shown = tuple(page for page in one.new if page.sha256 in chosen)
        capped = len(one.new) - len(shown) + max(one.rendering.pages - most, 0)
        changed[one.source.name] = _showing(one, shown, capped, most)
        left_out += capped
    return replace(
        evidence,
        sources=tuple(changed.get(source.name, source) for source in evidence.sources),
        pages_shown=len(chosen | shown_already),
        pages_left_out=left_out,
    )


async def _deliverable(
    source: EvidenceSource, file: StoredFile, given: Sequence[StoredFile], renderer: Renderer
) -> _Deliverable:
    rendering = await renderer.render(file)
    originals = [await renderer.render(one) for one in given if suffix_of(one.name) == suffix_of(file.name)]
    unchanged = {page.sha256 for original in originals for page in original.pictures}
    new = (page for page in rendering.pictures if page.sha256 not in unchanged)
    return _Deliverable(source, rendering, tuple(new))


def _showing(deliverable: _Deliverable, shown: tuple[Picture, ...], capped: int, most: int) -> EvidenceSource:
    source, rendering = deliverable.source, deliverable.rendering
    source = replace(source, pictures=(*source.pictures, *shown))
    if rendering.problem:
        return _with_note(source, f"[pages not shown: {rendering.problem}]")
    if capped:
        why = f"{capped} of {rendering.pages}, past the limit of {plural(most, 'picture')} for the episode"
        return _with_note(source, f"[pages not shown: {why}. Their text is above]")
    # The judge now sees whatever is drawn on the pages, so that no longer counts as unread.
    seen = [reason for reason, part in source.drawn if _is_on_the_pages(part, source)]
    text = source.text
    for reason in seen:
        text = text.replace(f"[unread: {reason}]", f"[see the pages: {reason}]")
    return replace(source, text=text, unread=tuple(why for why in source.unread if why not in seen))


def _is_on_the_pages(part: str, source: EvidenceSource) -> bool:
    """Neither a hidden slide nor a file within the file is laid out."""
    return "/" not in part and f"[hidden {part}]" not in source.text


def each_picture_once(evidence: Evidence) -> Evidence:
    """A repeated picture stays with the agent's file, if one has it, and other sources say where it is."""
    first: dict[str, tuple[EvidenceSource, Picture]] = {}
    for source in sorted(evidence.sources, key=lambda source: not source.is_final):
        for picture in source.pictures:
            first.setdefault(picture.sha256, (source, picture))

    def once(source: EvidenceSource) -> EvidenceSource:
        kept, notes = [], []
        for picture in dict.fromkeys(source.pictures):
            holder, same = first[picture.sha256]
            if holder is source and same == picture:
                kept.append(picture)
            else:
                notes.append(f"[picture: {picture.name} is the same as {same.name} of {holder.name}]")
        return _with_note(replace(source, pictures=tuple(kept)), *notes)

    return replace(evidence, sources=tuple(map(once, evidence.sources)))


def _with_note(source: EvidenceSource, *notes: str) -> EvidenceSource:
    return replace(source, text="\n".join([source.text, *notes]))
