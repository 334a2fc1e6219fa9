import pytest

from safepro.records.limits import SandboxLimits
from safepro.sandbox import open_sandbox


@pytest.fixture
async def sandbox():
    async with open_sandbox(SandboxLimits()) as opened:
        yield opened
