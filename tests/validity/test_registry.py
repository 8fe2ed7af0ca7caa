from pathlib import Path

from kalgebra.validity.registry import rule_page, rule_table, rules


def test_every_rule_is_named_and_stated_in_both_languages():
    for rule in rules():
        assert rule.name("en")
        assert rule.name("fr")
        assert rule.statement("en") not in (rule.name("en"), rule.statement("fr"))


def test_the_table_has_one_row_of_four_cells_for_each_rule():
    rows = rule_table("fr").splitlines()[2:]
    assert len(rows) == len(rules())
    assert {row.replace(r"\|", "").count("|") for row in rows} == {5}


def test_the_page_of_rules_is_current():
    page = (Path(__file__).parents[2] / "docs" / "rules.md").read_text(encoding="utf-8")
    assert page == rule_page(), "Run: python -m kalgebra.validity.rules > docs/rules.md"
