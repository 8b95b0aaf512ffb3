"""What decides balance, memory and speed, and never a result."""

from dataclasses import dataclass

from auc_spark.options import Options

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

    def chunk_rows(self, options: Options) -> int:
        scores = len(options.scores) * options.rankings_of_a_model
        return max(1, 2 * self.bucket_rows // min(max(1, scores // 2), 8))
