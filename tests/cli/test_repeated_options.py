"""A repeated option is used or refused, and never dropped."""

import click
import pytest
from click.testing import CliRunner

import slopewise as sw
from slopewise.cli.main import COMMANDS, main


@pytest.mark.parametrize("name", COMMANDS)
def test_an_option_that_takes_one_value_refuses_two(name):
    for option in main.get_command(None, name).params:
        if isinstance(option, click.Option) and not option.multiple:
            spellings = option.opts[0], (option.secondary_opts or option.opts)[-1]
            twice = [word for each in spellings for word in [each, "1"][: 2 - option.is_flag]]
            result = CliRunner().invoke(main, [name, "data.csv", *twice])
            assert result.exit_code == 1
            assert option.opts[-1] in result.stderr
            assert "2" in result.stderr


def test_a_repeated_option_is_not_dropped():
    typed = ["--x", "1 2 3 4 5", "--x", "2 1 4 3 7", "--y", "2 4 5 4 9", "--lang", "en"]
    data = {"x1": [1, 2, 3, 4, 5], "x2": [2, 1, 4, 3, 7], "y": [2, 4, 5, 4, 9]}
    printed = CliRunner().invoke(main, ["explain", *typed]).stdout
    assert printed == f"{sw.ols('y ~ x1 + x2', data).explain()}\n"
    assert "--x (x3) has 2" in CliRunner().invoke(main, ["explain", *typed, "--x", "1 2"]).stderr
