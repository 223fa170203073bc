import csv
import io

import pytest
from click.testing import CliRunner

from ifalcon.cli import main

ROWS = [
    [town, area, acres, 90 * area + 20_000 * acres + 15_000 * (town == "Old Town")]
    for town in ["Old Town", "Hill"]
    for area, acres in [(850, 0.25), (1200, 1.5), (1640, 0.5), (2100, 2.25), (990, 0.75)]
]
EXAMPLES = "town,area,acres,price\n" + "".join("{},{},{},{:.0f}\n".format(*row) for row in ROWS)
QUERIES = "town,area,acres\nHill,1500,0.5\nOld Town,1010,\n"


@pytest.fixture
def run(tmp_path):
    def run(examples=EXAMPLES, queries=QUERIES, *options, target="price"):
        for name, text in [("examples.csv", examples), ("queries.csv", queries)]:
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        files = [str(tmp_path / "examples.csv"), str(tmp_path / "queries.csv")]
        return CliRunner().invoke(main, ["recall", *files, "--target", target, *options])

    return run


def table(result):
    assert result.exit_code == 0, result.output
    return list(csv.DictReader(io.StringIO(result.stdout)))


def answers(result):
    return [row["price"] for row in table(result)]


def test_queries_come_back_with_answer_confidence_and_flag(run):
    first, _ = table(run())

    assert list(first)[3:] == ["price", "confidence", "unexpected", "low", "high"]
    assert float(first["price"]) == pytest.approx(145_000, rel=0.1)
    assert float(first["low"]) < float(first["price"]) < float(first["high"])


def test_the_explanation_names_lines_of_the_examples(run):
    first, _ = table(run(EXAMPLES, QUERIES, "--explain", "--method", "literal"))

    assert first["explanation"].startswith("line 9 (")


def european(text):
    return text.replace(",", ";").replace(".", ",")


@pytest.mark.parametrize(
    "save",
    [
        european,
        lambda text: "sep=;\n" + european(text).replace("1200", "1.200").replace("1500", "1 500"),
        lambda text: text.replace(",", "\t"),
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "Area,,,\nprice\n\n" + text.replace("\n", "\n,,,\n"),
        lambda text: text.replace(",", " , ").replace("Old Town", "Old  Town"),
        lambda text: text.replace("area", "AREA").replace("price", "Price"),
        lambda text: text.replace("1010,", "1010,NA").replace("Hill,990", "hill,990"),
        lambda text: text.replace("1200,", '"1,200",').replace("1500,", '"$1,500.00",'),
        lambda text: text.replace("\n", ",,\n").replace("0.5", "50%"),
    ],
)
def test_files_as_spreadsheets_save_them_give_the_same_answers(run, save):
    assert answers(run(save(EXAMPLES), save(QUERIES))) == answers(run())
    assert answers(run(save(EXAMPLES), QUERIES)) == answers(run())


@pytest.mark.parametrize(
    ("examples", "message"),
    [
        (EXAMPLES.replace("1640", "164O"), "csv:4: 'area' holds numbers, but '164O' is not one"),
        (EXAMPLES.replace("1640", "1e999"), "csv:4: 'area' holds numbers"),
        (EXAMPLES.replace("1640", "1,640"), "csv:4: this row has 5 cells"),
        (EXAMPLES.replace("1640,", ""), "csv:4: this row has 3 cells"),
        (EXAMPLES.replace("1640", '"16,4"'), "decimal point, but '16,4' on line 4 a decimal comma"),
        (EXAMPLES.replace("Hill", '"Hill', 1), "csv:7: cannot read this row"),
        (EXAMPLES.replace("acres", "Area"), "csv:1: two columns are named 'Area'"),
        (EXAMPLES.replace("price", "prices"), "did you mean 'prices'"),
        (EXAMPLES.replace("acres", "acre"), "queries.csv: there is no column 'acre'"),
        (EXAMPLES + "Total,13560,10.5,1505400\n", "csv:12: the last row looks like a summary"),
        (EXAMPLES + "Total area,13560,,\nMean,1356,,\n", "csv:12: this row adds up those above"),
        (EXAMPLES + ",13560,10.5,1505400\n", "csv:12: this row adds up those above"),
        (EXAMPLES.replace("Hill", "Subtotal,6780,,\nHill", 1), "csv:7: this row adds up"),
        ("area,price\n1,$5\n2,5 USD\n3,€5\n", "csv:4: 'price' holds amounts in both USD and €"),
        (EXAMPLES.replace("Hill", "Hügel").encode("cp1252"), "csv:7: this is not UTF-8"),
        ("area;price\n1.200;5\n", "csv:2: '1.200' could have a decimal mark or a thousands"),
        ("area,price\n" + "".join(f"{n} m2,1\n" for n in range(20)), "'0 m2' is not one"),
        ("area,price\n", "no examples"),
        ("", "empty"),
    ],
)
def test_a_doubtful_file_gets_a_message_that_names_the_cause(run, examples, message):
    result = run(examples)

    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_text_among_a_querys_numbers_is_refused(run):
    assert "queries.csv:2: 'area' holds numbers" in run(EXAMPLES, "area\nbig\n").stderr


def test_a_category_that_the_queries_spell_another_way_gets_a_note(run):
    examples = "sold,price\n2001-03-04,1\n2002-01-01,2\n"

    result = run(examples, "sold\n2002-01-01\nNA\n4/3/2001\n")

    assert "queries.csv:4: no example has '4/3/2001' for 'sold'" in result.stderr
    assert not run().stderr


def test_a_name_that_sounds_like_a_total_is_an_example(run):
    assert table(run(EXAMPLES.replace("Hill,1200", "Total Hill,1200")))


def test_doubtful_numbers_in_queries_never_contradict_the_examples(run):
    examples = european(EXAMPLES)

    assert answers(run(examples, "area\n1.500\n")) == answers(run(examples, "area\n1500\n"))
    assert "could have a decimal mark" in run(examples, 'town,area\nHill,"1,500"\n').stderr


def test_the_decimal_mark_can_be_given(run):
    result = run("area;price\n1;1.200\n", "area\n1\n", "--decimal", "comma")

    assert answers(result) == ["1200"]


def test_grades_that_mix_numbers_and_words_are_categories_with_a_note(run):
    result = run("doors,price\n" + "2,low\n4,mid\nmore,high\n" * 3, "doors\n4\nmore\n")

    assert answers(result) == ["mid", "high"]
    assert "'doors' is read as categories" in result.stderr


def test_a_numeric_target_can_be_declared_categorical(run):
    assert answers(run("x,price\n0,1\n9,5\n", "x\n3\n", "--categorical", "price")) == ["1"]


def test_formulas_stay_text_and_signs_stay_as_they_are(run):
    examples = "x,price\n-5,=1+1\n5,-\n"

    first, second = table(run(examples, "x,@note\n-5,+cmd\n5,-2\n"))

    assert (first["x"], first["price"], first["'@note"]) == ("-5", "'=1+1", "'+cmd")
    assert (second["price"], second["'@note"]) == ("-", "-2")


def test_our_columns_never_replace_the_users(run):
    (row,) = table(run(EXAMPLES, "area,price,low\n900,old,mine\n"))

    assert (row["low"], float(row["price_low"]) < float(row["price"])) == ("mine", True)


def test_no_queries_give_only_a_header(run):
    assert table(run(EXAMPLES, "town,area,acres\n")) == []
