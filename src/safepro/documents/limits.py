"""The limits on reading one file. Any content beyond a limit is reported as unread."""

from dataclasses import dataclass

MB = 2**20


@dataclass(frozen=True)
class ParserLimits:
    file_bytes: int = 200 * MB
    unpacked_bytes: int = 400 * MB  # summed over all nested archives
    compression_ratio: int = 200  # for a member of over 4 MB
    parts: int = 5_000
    depth: int = 8  # files within files
    characters: int = 20_000_000
    rows: int = 100_000  # of each sheet, not counting empty ones
    pictures: int = 100
    pixels: int = 100_000_000  # of each picture
    memory_bytes: int = 2048 * MB
    cpu_seconds: int = 60
    ocr_memory_bytes: int = 4096 * MB
    ocr_cpu_seconds: int = 120  # for each picture
