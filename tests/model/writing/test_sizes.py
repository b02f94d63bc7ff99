from tggan.model.generation.plan import Plan
from tggan.model.options.generation import GenerationOptions
from tggan.model.preparation import prepare
from tggan.model.reading import read
from tggan.model.writing.sizes import estimate


def test_a_table_of_counts_does_not_grow_with_its_counts(tmp_path):
    rows = (
        f"{ends},2024-05-{day:02},{day + 3}\n" for day in range(1, 15) for ends in ("A,B", "B,A")
    )
    (tmp_path / "flows").write_text("origin,destination,date,count\n" + "".join(rows))
    schema, _ = prepare(read(tmp_path / "flows")[0])
    plan = Plan(schema, GenerationOptions(scale=10_000))
    assert estimate(plan, "csv").file < plan.edges / 100 < estimate(plan, "numeric").file
