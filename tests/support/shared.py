"""The public sample files beside the checkout, which the product itself never needs."""

from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
RELEASED_PACK = ROOT / "tests" / "fixtures" / "example-0.1.0.zip"
SHARED = ROOT.parent / "shared"

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared, with the sample files, is absent")
