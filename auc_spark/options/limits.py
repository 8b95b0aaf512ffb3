"""The stated limits. docs/options.md lists them."""

MAX_MODELS = 200
MAX_CLASSES = 100
MAX_EXPLORED_COLUMNS = 200
MAX_SEGMENTATIONS = 100
MAX_BINS = 10_000
MAX_TARGETS = 1_000
MAX_BANDS = 100
MAX_RATINGS = 1_000
MAX_MISTAKES = 1_000
MAX_KEPT_COLUMNS = 50
MAX_SEGMENTS = 250_000
# The driver holds one row of `metrics` for each model and segment.
MAX_MODEL_SEGMENTS = 2_500_000
# In characters, of a segment's value or a model's name.
MAX_NAME_LENGTH = 1_000
# Up to here a double holds every whole number.
MAX_EXACT_INTEGER = 2**53
# Every task holds the score bands of each of them.
MAX_REFERENCE_MODEL_SEGMENTS = 20_000
