"""Print the page of rules."""

import sys

from kalgebra.validity.registry import rule_page

sys.stdout.buffer.write(rule_page().encode())
