import os
from contextlib import AsyncExitStack, asynccontextmanager

from safepro.config.limits import SandboxLimits
from safepro.sandbox import open_sandbox


@asynccontextmanager
async def crowded_core():
    """Confine the test to one core, on which eight other sandboxes have left a job running."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(allowed)])
    async with AsyncExitStack() as stack:
        stack.callback(os.sched_setaffinity, 0, allowed)
        others = [await stack.enter_async_context(open_sandbox(SandboxLimits())) for _ in range(8)]
        for other in others:
            await other.bash("timeout 120 yes > /dev/null &", 60)
        yield
