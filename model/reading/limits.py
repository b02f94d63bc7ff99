"""Size limits for uploads. Each is checked before the memory that it guards is spent."""

from tggan.model.errors import TooLargeError

BYTES = 8 * 2**30  # of a file, and of what it unpacks to
EXPANSION = 500  # unpacked bytes for each packed one, beyond a first allowance
EXPANSION_ALLOWANCE = 64 * 2**20
ROWS = 50_000_000  # of a file
DATASET_ROWS = 2_500_000_000  # at which the smallest shard has 2.4 million
GRAPH_ROWS = 50_000_000  # of a training without privacy on rows with no ids, which holds them all
FILES = 5000  # of a dataset
COLUMNS = 500
CELLS = 1_000_000_000  # rows times columns
CELL = 10_000  # characters
LINE = 100_000  # characters
JSON_DEPTH = 20
JSON_DOCUMENT = 64 * 2**20  # bytes of JSON that wraps its rows in an object, and so can't stream
SHEET_CELLS = 20_000_000  # in the rectangle that a sheet fills
WORKBOOK = 2**30  # bytes, unpacked
DATES = 200_000  # distinct spellings of a day in one column
NODE_ROWS = 2_000_000
_SPLIT = "Split it into shorter periods, and add them to one dataset."


def check(amount: int, limit: int, what: str, fix: str) -> None:
    if amount > limit:
        raise TooLargeError(f"{what.format(f'{limit:,}')}, which is the limit. {fix}")


def check_rows(rows: int) -> None:
    check(rows, ROWS, "The file has more than {} rows", _SPLIT)


def check_columns(columns: int) -> None:
    check(columns, COLUMNS, "The file has more than {} columns", "Export only those that you need.")


def check_cells(cells: int) -> None:
    check(cells, CELLS, "The file has more than {} cells", "Export only the columns that you need.")


def check_unpacked(unpacked: int, packed: int, limit: int | None = None) -> None:
    check(unpacked, limit or BYTES, "The file holds more than {} bytes", _SPLIT)
    check(
        (unpacked - EXPANSION_ALLOWANCE) // max(packed, 1),
        EXPANSION,
        "The file unpacks to more than {} times its size",
        "If it is a real edge list, upload it as plain CSV.",
    )
