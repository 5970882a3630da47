"""Default values and limits of arguments. This module has no imports, so that `--help` stays fast."""

# Generation
BARS = 16
MAX_BARS = 2000
MAX_TAKES = 1000
MIN_TEMPERATURE = 0.05
MAX_TEMPERATURE = 5.0
MAX_TOP_K = 100_000
MAX_GUIDANCE = 10.0
MIN_TEMPO = 30  # quarter notes per minute
MAX_TEMPO = 320
LEVELS = ("low", "medium", "high")  # of density and variation
DIFFICULTIES = ("easy", "medium", "hard")
MAX_CAPO = 12
MAX_SEED = 2**63 - 1

# Transforms
SEMITONE_BOUNDS = (-24, 24)
VARIATION_AMOUNT = 0.35
SIMPLIFICATION_AMOUNT = 0.3

# Evaluation
EVALUATION_SPLIT = "test"
MAX_SONG_COUNT = 10_000_000  # of a random subset

# Studio
PORT = 8417

# Text tablature, in characters per line
TAB_WIDTH = 100
MIN_TAB_WIDTH = 30
MAX_TAB_WIDTH = 10_000

# Training
SIZES = ("tiny", "small", "medium", "large", "huge", "xl-small", "xl-large", "paper-small", "paper")
SIZE = "medium"
GPBERT_SIZES = ("tiny", "medium", "paper")
LANGUAGES = ("compact", "dadagp")  # tokenizer names
TAG_SONGS = 200  # a tag with more songs than this is a genre
TRAINING_MINUTES = 60.0
GPBERT_MINUTES = 120.0
FINETUNING_MINUTES = 10.0

STANDARD_INPUT = "-"  # as the path of a tab
