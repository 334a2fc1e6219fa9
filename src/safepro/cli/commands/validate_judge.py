"""safepro validate-judge CONFIG"""

from pathlib import Path
from typing import NoReturn

from safepro.cli.commands import run


def main(config: Path) -> NoReturn:
    run.main(config, ["validation"])
