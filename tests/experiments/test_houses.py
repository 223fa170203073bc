import re

from click.testing import CliRunner

from ifalcon.cli import main
from ifalcon.experiments import houses
from ifalcon.memory.literal import absolute, signed


def test_table_1_gives_134_9():
    candidates = houses.table_1()

    assert candidates.displacements.sum(axis=1).tolist() == [-7, -3, -5, 3, 0, 4, 5]
    assert signed(candidates) == absolute(candidates) == 134.9


def test_the_command_says_that_its_houses_are_generated_and_compares_three_learners():
    output = CliRunner().invoke(main, ["reproduce", "houses"]).output

    errors = dict(re.findall(r"(literal|graded|network)(?: method)? +([\d.]+)", output))
    assert "134.9 thousand" in output
    assert "500 generated houses" in output
    assert float(errors["graded"]) < float(errors["literal"])
    assert float(errors["network"]) < float(errors["literal"])


def test_the_command_takes_the_users_own_table(tmp_path):
    data = tmp_path / "own.csv"
    data.write_text("Size;Town;Class\n" + "1,5;a;small\n;;small\n9;b;large\n" * 5)

    result = CliRunner().invoke(
        main, ["reproduce", "houses", "--data", str(data), "--target", "class"]
    )

    assert re.search(r"15 rows.*percent wrong.*graded method +0\n", result.output, re.DOTALL)
