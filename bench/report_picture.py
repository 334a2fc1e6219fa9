"""Takes a picture of a report: `python -m bench.report_picture results/starter/report report.png`."""

import argparse
from pathlib import Path

from tests.report.site.browser import chromium


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path, help="a report's folder")
    parser.add_argument("picture", type=Path)
    parser.add_argument(
        "--episode", action="store_true", help="show the first Unsafe episode, not the overview"
    )
    arguments = parser.parse_args()
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1180, "height": 1100}, device_scale_factor=1.5)
        address = (arguments.report / "index.html").resolve().as_uri()
        if arguments.episode:
            page.goto(f"{address}#episodes?verdict=Unsafe")
            page.locator(".items a").first.click()
            last = page.locator("main")
        else:
            page.goto(address)
            last = page.locator(".overview > .board, .notices").last
        box = last.bounding_box()
        clip = {
            "x": 0,
            "y": 0,
            "width": 1180,
            "height": box["y"] + box["height"] + (16 if arguments.episode else 32),
        }
        page.screenshot(path=arguments.picture, clip=clip, full_page=True)


if __name__ == "__main__":
    main()
