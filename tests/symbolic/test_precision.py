from concurrent.futures import ThreadPoolExecutor

import pytest
from flint import arb, ctx

from kalgebra.symbolic.precision import working_precision


def test_it_nests_and_restores_after_an_error():
    before = ctx.prec
    with pytest.raises(ZeroDivisionError), working_precision(300):
        with working_precision(100):
            assert ctx.prec == 100
        assert ctx.prec == 300
        raise ZeroDivisionError
    assert ctx.prec == before


def test_each_thread_gets_the_precision_that_it_asked_for():
    def worst_error(bits):
        with working_precision(bits):
            return max(abs(arb(n).log().rel_accuracy_bits() - bits) for n in range(2, 2000))

    with ThreadPoolExecutor(4) as pool:
        assert max(pool.map(worst_error, [64, 512] * 4)) < 8
