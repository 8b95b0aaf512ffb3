"""What decides balance, memory and speed, and never a result."""

from dataclasses import dataclass

SAMPLES_PER_BUCKET = 64


@dataclass(frozen=True)
class Tuning:
    # The rows of one model that a task ranks at a time.
    bucket_rows: int = 2**19
    # A task sends to at most this many destinations. Beyond it, data goes through relays.
    fanout: int = 2048
    # None where the platform does not tell.
    cores: int | None = None
    # On one machine, more tasks than this would only add their start-up time.
    most_readers: int | None = None
    # On one machine, a folder through which tasks hand rows to each other.
    scratch: str | None = None

    @property
    def sample_stride(self) -> int:
        return max(1, self.bucket_rows // SAMPLES_PER_BUCKET)

    def chunk_rows(self, models: int) -> int:
        return max(1, 2 * self.bucket_rows // min(max(1, (models + 1) // 2), 8))

    def tasks(self, destinations: int) -> int:
        """Whole waves of the cores, with enough work in each task to repay its start."""
        cores = self.cores or 1
        waves = -(-destinations // (32 * cores))
        return max(1, min(destinations, waves * cores, 4 * self.fanout))
