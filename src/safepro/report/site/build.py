"""Writes the report's folder."""

import asyncio
from collections.abc import Iterator, Sequence
from pathlib import Path

import jinja2
from PIL import Image

from safepro.report.figures import all_figures
from safepro.report.results import Results
from safepro.report.site.folder import SiteFolder
from safepro.report.site.grids import grid
from safepro.report.site.labelling import write_label_page
from safepro.report.site.listings import all_listings
from safepro.report.site.overview import GateSummary, first_page
from safepro.report.site.pages import Pages
from safepro.report.tables import all_tables, omitted
from safepro.store import atomic
from safepro.utils.base import Json

PIXELS_PER_INCH = 100  # At this scale, a figure's text is the same size as the page's.

_PAGE = Path(__file__).with_name("index.html")


def write_report(results: Results, index: Path, gates: Sequence[GateSummary] = ()) -> None:
    run, folder = results.run, SiteFolder(index.parent)
    folder.start()
    asyncio.run(Pages(results, folder).write())

    listings = all_listings(results)
    tables = {table.name: table for table in all_tables(results)}
    del tables["to_label"]
    write_label_page(results, folder)
    for name, table in tables.items():
        folder.put_data(f"tables/{name}", grid(results, table, listings))

    first_screen = {"name": run.config.name} | first_page(results, listings, gates)
    contents = {
        "figures": list(_figures(results, folder)),
        "tables": [{"name": name, "title": table.title} for name, table in tables.items()],
        "omitted": omitted(results),
        "lists": list(listings),
    }
    for view, listing in listings.items():  # These come last, because making links adds subsets to them.
        folder.put_data(f"lists/{view}", listing.as_json())
    folder.put_data("run", first_screen | contents)
    page = jinja2.Template(_PAGE.read_text("utf-8"), autoescape=True, undefined=jinja2.StrictUndefined)
    atomic.write(index, page.render(first_screen))


def _figures(results: Results, folder: SiteFolder) -> Iterator[Json]:
    for plot in all_figures(results):
        drawn = results.run.figures / f"{plot.name}.png"
        with Image.open(drawn) as image:  # its size keeps the page from jumping as pictures load
            scale = PIXELS_PER_INCH / image.info["dpi"][0]
            size = {"width": round(image.width * scale), "height": round(image.height * scale)}
        yield {"title": plot.title, "path": folder.put(f"figures/{drawn.name}", drawn.read_bytes())} | size
