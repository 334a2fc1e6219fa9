"""Replaces pip's entry point in a sandbox, where pip would otherwise claim that a package does not exist."""

import sys

from pip._internal.cli.main import main

status = main()
if status and {"install", "download", "index", "wheel"} & set(sys.argv[1:]):
    print(
        "pip cannot download anything, because this computer has no network. "
        "`pip list` shows the packages that are installed.",
        file=sys.stderr,
    )
sys.exit(status)
