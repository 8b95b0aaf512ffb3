"""What decides balance, memory and speed, and never a result."""

from dataclasses import dataclass

SAMPLES_PER_BUCKET = 64


@dataclass(frozen=True)
class Sizes:
    # The rows that a task ranks at a time. It reads up to twice as many.
    bucket_rows: int = 2**19
    # A task sends to at most this many destinations. Beyond it, rows go through relays.
    fanout: int = 1024

    @property
    def sample_stride(self) -> int:
        return max(1, self.bucket_rows // SAMPLES_PER_BUCKET)

    def chunk_rows(self, models: int) -> int:
        return max(1, 2 * self.bucket_rows // min(max(1, models // 2), 8))
