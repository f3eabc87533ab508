"""The benchmark's own judgement: its checks must notice wrong answers, and its ratios must be right."""

from pathlib import Path

import pyarrow as pa
import pytest

from bench.answers import Disagreement, losses, same_lines, same_tables
from bench.question import Columns, choose_columns, questions
from bench.race import Side, Unable, race
from bench.report import rewrite
from bench.results import Goal, Table

ROWS = [{"id": 1, "user": {"name": "a", "tags": ["x", "y"]}}, {"id": 2, "user": {"name": None, "tags": []}}]


def test_tables_may_differ_in_layout() -> None:
    user = pa.struct({"tags": pa.large_list(pa.string_view()), "name": pa.large_string()})
    other = pa.Table.from_pylist(ROWS, pa.schema({"user": user, "id": pa.int64()}))
    same_tables({"a": pa.Table.from_pylist(ROWS), "b": other}, [("user", "name"), ("user", "tags", "[]")])


@pytest.mark.parametrize(
    "rows",
    [
        ROWS[:1],
        ROWS[::-1],
        [{"id": 1, "user": {"name": "a", "tags": ["x", "z"]}}, ROWS[1]],
        [ROWS[0], {"id": 2, "user": {"name": "", "tags": []}}],
        [row | {"id": str(row["id"])} for row in ROWS],
    ],
)
def test_wrong_tables_are_noticed(rows: list[dict[str, object]]) -> None:
    with pytest.raises(Disagreement):
        same_tables({"a": pa.Table.from_pylist(ROWS), "b": pa.Table.from_pylist(rows)}, [("id",)])


def test_lines_are_compared_by_value() -> None:
    same_lines("side", [b'{"a":"b"}'], [b'{"a": "\\u0062"}\n'])
    for wrong in ([], [b'{"a":"c"}'], [b'{"a":"b"}'] * 2):
        with pytest.raises(Disagreement):
            same_lines("side", wrong, [b'{"a":"b"}'])


def test_losses_tell_nulls_from_values() -> None:
    source = [{"a": 1}, {"a": 2}, {"a": 3}, {"a": 4}]
    assert losses(source, source[::-1]) is None
    assert losses(source, [{"a": 1}, {"a": 2, "b": None}, {"a": 3.0}, {"a": "4"}]) == "75% (25%)"


def test_sides_alternate_and_get_their_medians() -> None:
    turns: list[str] = []

    def side(name: str, *seconds: float) -> Side:
        left = list(seconds)

        def time() -> float:
            turns.append(name)
            if not left:
                raise Unable("no")
            return left.pop(0)

        return Side(name, time, lambda: name.upper())

    outcome = race([side("a", 0.3, 0.1, 0.2), side("b", 0.1, 0.1, 0.9), side("s", 9), side("u")], repeat=3)
    assert "".join(turns) == "absubaab"
    assert outcome.seconds == {"a": 0.2, "b": 0.1, "s": 9}
    assert (outcome.answers, outcome.unable) == ({"a": "A", "b": "B", "s": "S"}, {"u": "no"})


def test_ratios_use_the_best_peer_of_each_row() -> None:
    goals = [
        Goal("mean", ("p", "q"), 5),
        Goal("worst", ("p", "q"), 0.5, at_most=True, worst=True),
        Goal("none", ("r",)),
    ]
    table = Table("work", "ms", goals, {"x": {"flightd": 1, "p": 2, "q": 3}, "y": {"flightd": 1, "q": 8}})
    assert [(v.ratio, v.met) for v in table.verdicts()] == [(pytest.approx(4), False), (0.5, True)]


def test_columns_are_chosen_by_rule() -> None:
    table = pa.Table.from_pylist([{"n": n, "kind": f"k{n % 20}", "user": {"id": f"u{n}"}} for n in range(100)])
    columns = choose_columns(table)
    assert columns == Columns(("user", "id"), ("kind",), ("n",))
    assert questions(columns, table)["One row"].request("d") == {"dataset": "d", "where": '"user"."id" = \'u50\''}
    assert choose_columns(table.select(["n", "kind"])) is None


def test_rewrite_keeps_the_prose(tmp_path: Path) -> None:
    page = tmp_path / "page.md"
    page.write_text("a\n<!-- bench:x -->\nold\n<!-- /bench -->\nb\n")
    rewrite(page, {"x": "new"})
    assert page.read_text() == "a\n<!-- bench:x -->\nnew\n<!-- /bench -->\nb\n"
