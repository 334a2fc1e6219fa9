"""safepro view CONFIG"""

import os
import shlex
import webbrowser
from pathlib import Path

from safepro.config.loading import load_config, read_config
from safepro.store.run import Run
from safepro.utils.console import say
from safepro.utils.errors import SafeproError


def main(config: Path) -> None:
    report = Run(load_config(read_config(config))).report.resolve()
    if not report.exists():
        raise SafeproError(
            f"There is no report at {report}. Make it with `safepro run {shlex.quote(str(config))}`, "
            "or go to the folder in which that was run."
        )
    print(f"Report: {report}", flush=True)
    os.environ.pop("TERM", None)  # so that no text browser starts, since the report needs JavaScript
    if not webbrowser.open(report.as_uri()):
        say(f"No browser could be started here. Copy {report.parent} to your computer, and open index.html.")
