"""Print readable summaries of datasets, models, costs and reports."""

import math

from tggan.cli.output import Json, say, say_table

MOST_SKIPPED = 5


def say_counts(dataset: Json) -> None:
    names = {name: name for name in ("edges", "nodes", "people", "samples")}
    names["people"] = dataset["people_are"]
    counts = (f"{dataset[key]:,} {name}" for key, name in names.items() if dataset[key] is not None)
    say(
        f"Read {', '.join(counts)}, from "
        f"{dataset['first_time']} to {dataset['last_time']}, in windows of {dataset['window']}."
    )


def say_dataset(dataset: Json) -> None:
    say_counts(dataset)
    fields = ("name", "role", "detail")
    say_table(["column", "role", ""], ([each[f] for f in fields] for each in dataset["columns"]))
    if dataset["skipped_rows"]:
        lines = ", ".join(str(row["line"]) for row in dataset["skipped"][:MOST_SKIPPED])
        say(f"Rows skipped: {dataset['skipped_rows']:,}, first on line {lines}.")
    for note in dataset["notes"]:
        say(note)
    if dataset.get("node_table"):
        say_node_table(dataset["node_table"], dataset["nodes_public"])


def say_node_table(table: Json, public: bool) -> None:
    told = "is public, so consumers get" if public else "is not public, so no private model uses"
    say(f"The node table {told} these columns:")
    say_table(table["columns"], (row.values() for row in table["preview"]))
    if taken := table.get("taken_from"):
        position = f"{taken['lat']} and {taken['lon']}" if taken["lat"] else "no column"
        say(
            f"Nodes are from {taken['key']}, names from {taken['name'] or 'no column'}, and "
            f"coordinates from {position}."
        )


def describe_privacy(epsilon: float | None, release: Json | None) -> str:
    """`release` is the gate's ruling, which names what is protected."""
    if epsilon is None:
        privacy = "The model learns from the real rows, with no privacy guarantee."
    else:
        privacy = f"The model has epsilon {epsilon:g}."
    return f"{privacy} {release['reason']}" if release else privacy


def spent(epsilon: float) -> str:
    """Rounded up, as statements and the web page show it."""
    return f"{math.ceil(epsilon * 100) / 100:.2f}"


def describe_cost(quote: Json | None) -> str:
    if quote is None:
        return describe_privacy(None, None)
    if quote["refusal"]:
        return str(quote["refusal"])
    after = spent(quote["spent_after"])
    year = f" in {quote['year']}" if quote.get("year") else ""
    cost = (
        "It reuses an earlier measurement, which costs nothing."
        if quote["reuses_tables"]
        else f"That brings the budget's use{year} to {after} of {quote['budget']:g}."
    )
    return f"{describe_privacy(quote['epsilon'], quote['release'])} {cost}"


def say_verdict(report: Json) -> None:
    verdict = report["verdict"]
    say(" ".join([verdict["summary"], *verdict.get("facts", ())]))
    for use in ("good_for", "rough_for", "not_good_for", "too_little_data_for"):
        if verdict[use]:
            say(f"  {use.replace('_', ' ').capitalize()}: {'; '.join(verdict[use])}.")
    say(f"Leak audit: {report['audit']['summary']}")
    say(f"Release: {verdict['release_reason']}")


def say_statement(statement: Json) -> None:
    say(statement["summary"])
    for part in ("fit_for", "not_fit_for", "not_protected"):
        say(f"{part.replace('_', ' ').capitalize()}:")
        for point in statement[part]:
            say(f"  - {point}")


def say_model(model: Json) -> None:
    say(f"{model['name']}@{model['version']} ({model['id']}): {model['status']}.")
    if about := model["description"]:
        say(f"Columns: {', '.join(column['name'] for column in about['columns'])}.")
        say(f"It learned {about['start']} to {about['end']}, in windows of {about['window']}.")
        if about["person_lasts"]:
            say(about["person_lasts"])
    if model.get("release_warning") or model.get("release"):
        say(model["release_warning"] or model["release"]["reason"])
