"""Chooses where the jobs that write tables, figures and the report get Arrow's memory from."""

import pyarrow as pa


def use_system_allocator() -> None:
    """Arrow's own allocator keeps some 40 MB that it has freed, and two of these jobs run at once."""
    pa.set_memory_pool(pa.system_memory_pool())
