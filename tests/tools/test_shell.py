from followspot.tools.shell import commands_in, parse


def test_nested_shells_share_the_lines_budget_of_tokens():
    line = ("bash -c '" + "a;" * 900 + "';") * 450

    assert 900 <= len(commands_in(parse(line))) <= 2000
