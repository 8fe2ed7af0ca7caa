"""Formulas: nodes, domains, signs and ranges, scalar functions, parser and printers."""
