"""Small edge lists to read."""

import random

WHEN = "2024-05-06 08:00:00"


def table(header, *cells, rows=24):
    """Each cell is a text, or a function of the row's number."""
    lines = (",".join(str(c(i) if callable(c) else c) for c in cells) for i in range(rows))
    return "\n".join([header, *lines, ""])


def here(i):
    return i % 4


def there(i):
    return (i // 4) % 4


def someone(i):
    return f"p{i % 7}"


def network(line, rows=60):
    draw = random.Random(0).randrange
    edges = ((i, draw(1, 9), draw(1, 9)) for i in range(rows))
    return "".join(line(*edge) + "\n" for edge in edges)
