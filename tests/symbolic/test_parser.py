import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import kalgebra as ka
from kalgebra import limits
from kalgebra.errors import FormulaError, KalgebraError, LimitError
from kalgebra.symbolic.nodes import Total, x, y
from kalgebra.symbolic.parser import parse_expression
from kalgebra.symbolic.printing import to_latex, to_text

SPELLINGS = {
    "exp(-gamma*norm(x-y)^2)": [
        "exp(-gamma*||x-y||^2)",
        "exp(−γ‖x−y‖²)",
        "exp(−𝛾∥𝑥−𝑦∥²)",
        "e^(-gamma ||y - x||_2^2)",
        "exp[-γ·‖x − y‖²]",
        "K(x, y) = exp(-gamma*sum((x-y)**2))",
        "k(x,x') = exp(-γ‖x-x'‖²)",
        "np.exp(-gamma * np.linalg.norm(x - y) ** 2)",
        "lambda x, y: math.exp(-gamma * np.sum(np.square(x - y)))",
        "exp(-gamma*(x-y)^T (x-y))",
        "exp(-gamma*dot(x-y, x-y))",
        r"\exp(-\gamma \|x-y\|^2)",
        r"$e^{-\gamma\lVert\mathbf{x}-\mathbf{y}\rVert^{2}}$",
        r"\exp\left\{-\gamma\,\left\|x-y\right\|_2^2\right\}",
        r"\exp\big(-\gamma \sum_{i=1}^{d} (x_i-y_i)^2\big)",
        r"{\displaystyle K(\mathbf {x} ,\mathbf {x'} )=\exp \left(-\gamma \|\mathbf {x} -\mathbf {x'} \|^{2}\right)}",
        r"\begin{equation} k_{\text{SE}}(x_i, x_j) &= \exp(-\gamma \|x_i-x_j\|^2_2). \\ \end{equation}",
        r"\exp \left (-\gamma \sum_i (x[i] - y[i]) ^ 2 \right ),",
        r"\exp(-\gamma \sum_i (x_i - x'_i)^2)",
        "K(X, Y) = exp(-gamma ||X-Y||^2)",
        "K(x, z) = exp(-γ‖x − z‖²₂)",
        "@(u,v) exp(-gamma*sum((u-v).^2));",
        "function(x, y) exp(-gamma * t(x-y) %*% (x-y))",
        "def rbf(x1, x2):\n    return np.exp(-self.gamma * ((x1 - x2) ** 2).sum())  # Gaussian",
        "lambda a, b: np.exp(-gamma * np.sum((a - b) ** 2, axis=-1))",
        "\ufeffexp(-gamma*norm(x-y)^2)\u00a0\r\n",
    ],
    "1/(1+dot(x,y))": [
        r"\frac{1}{1+\langle x,y\rangle}",
        "1/(1+<x,y>)",
        "1/(1+⟨x,y⟩)",
        "1/(1+⟨x|y⟩)",
        "1/(1+x·y)",
        "(1+x^T y)^-1",
        "(1+x^Ty)⁻¹",
        "1/(1+xᵀy)",
        "1/(1+x'y)",
        r"(1+x^\top y)^{-1}",
        r"(1+\mathbf{x}^{\mathsf{T}}\mathbf{y})^{-1}",
        r"(1+x^{T}y)^{-1}",
        r"\frac{1}{1+x^{T}y}",
        r"1/(1+\sum_i x_iy_i)",
        r"1/(1+x \cdot y)",
        "1/(1+x@y)",
        "1/(1+x.T @ y)",
        "1/(1+x.dot(y))",
        "1/(1+np.dot(x,y))",
        "1/(1+np.dot(x,y.T))",
        "1/(1+x @ y.T)",
        "1./(1+x*y')",
        "1/(1+x.y)",
        "1/(1+crossprod(x,y))",
        r"\frac{1}{1+x y^\top}",
    ],
    "exp(-norm(x-y)^2/(2*sigma_f^2))": [r"\exp\left(-\frac{\|x-y\|^2}{2\sigma_f^2}\right)", "exp(-‖x-y‖²/(2σ_f²))"],
    "exp(-norm1(x-y))": ["exp(-||x-y||_1)", "exp(-‖x-y‖₁)", "exp(-sum(|x-y|))", "np.exp(-np.linalg.norm(x-y, ord=1))"],
    "(abs(x)+abs(y)-abs(x-y))/2": ["(|x|+|y|-|x-y|)/2", "½(|x|+|y|−|x−y|)", r"\frac12(|x|+|y|-|x-y|)"],
    "abs(abs(x)-abs(y))": ["||x|-|y||", "| |x| - |y| |"],
    "abs(x)*abs(y)": ["|x||y|", "|x|·|y|"],
    "dot(x,y)/(norm(x)*norm(y))": ["<x,y>/(||x|| ||y||)", "<x,y>/(||x||||y||)", r"\frac{x\cdot y}{\|x\|\|y\|}"],
    "max(0,1-norm(x-y))^2": ["(1-‖x-y‖)₊²", r"(1-\|x-y\|)_+^2", r"(1-\|x-y\|)^2_{+}", "np.maximum(0,1-norm(x-y))**2"],
    "2*x*y + log(1+x^2*y^2)": ["2x y + ln(1+x²y²)", "2x*y + np.log1p(x^2 y^2)", "2·x·y + ln(1 + x²·y²)"],
    "sin(x)*sin(y)": [r"\sin x \sin y", "sin(x)sin(y)", "sin(x)·sin(y)"],
    "exp(-2*sin(pi*(x-y))^2)": [r"\exp(-2\sin^2(\pi(x-y)))", "exp(−2 sin²(π(x−y)))"],
    "1+sqrt(3)*norm(x-y)": ["1+√3‖x−y‖", r"1+\sqrt{3}\|x-y\|"],
    "x[0]*y[0]+x[1]*y[1]": ["x₀y₀+x₁y₁", "x_0*y_0 + x_1*y_1", "x[0]y[0]+x[1]y[1]"],
    "min(x,y)-x*y": ["K(s,t) = min{s,t} - s t", "k(x₁, x₂) = pmin(x₁, x₂) − x₁ x₂"],
    "sigma_f^2*exp(-abs(x-y)/length_scale)": [r"\sigma^2_f \exp(-|x-y|/length_scale)"],
    "exp(x)*exp(y)/(Gamma(nu)*2^nu)": [r"\frac{e^x e^y}{\Gamma(\nu)2^\nu}"],
    "sinc(pi*(x-y))": ["np.sinc(x-y)"],
    "lambda*0.001*x*y": ["λ*1e-3*x*y", r"\lambda \times 10^{-3} x y"],
}


@pytest.mark.parametrize(("plain", "spelling"), [(plain, s) for plain, others in SPELLINGS.items() for s in others])
def test_a_spelling_gives_the_plain_kernel(plain, spelling):
    assert ka.kernel(spelling) == ka.kernel(plain)


def test_precedence_and_exact_numbers():
    a, b = sp.symbols("a b", real=True)
    assert parse_expression("-a^b") == -(a**b)
    assert parse_expression("2^3^2") == 512
    assert parse_expression("a/b*2 - -0.1") == 2 * a / b + sp.Rational(1, 10)
    assert parse_expression("2.0000000000000004") > 2


@pytest.mark.parametrize("text", ["E*I*S*N*x*y", "exp(-I*(x-y)^2)", "x^a_1*y^a_1", "x^t*y^t", "t*x*y/(e-1)", "c"])
def test_letters_that_cannot_be_misread_stay_parameters(text):
    assert str(ka.kernel(str(ka.kernel(text)))) == str(ka.kernel(text))


@pytest.mark.parametrize("text", ["abs(d/prod(1+x*y))", "abs(max(d,dot(x,y))/abs(sum(x/y)))"])
def test_an_absolute_value_has_one_form(text):
    assert ka.from_json(ka.kernel(text).to_json()) == ka.kernel(text)


def test_the_centred_dot_multiplies_scalars():
    assert ka.kernel("x·y", "R").expr == x * y
    assert ka.kernel("x·y", "R^2").expr == Total(x * y)
    assert ka.kernel("sum(x·y)").expr == Total(x * y)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("xy", "x*y"),
        ("x1*y1", "x[1]"),
        ("x_1*y_1", "x[0]"),
        ("1/2x", "1/(2*x)"),
        ("‖x−y‖²/2σ²", "1/(2*x)"),
        ("gamma(x-y)", "gamma*("),
        ("e^2x", "e^(2*x)"),
        ("exp(-‖x−y‖2)", "^2"),
        ("sin 2x", "parentheses"),
        ("expp(x*y)", "Did you mean exp"),
        ("exp(-r^2)", "norm(x-y)"),
        ("exp(-norm(x-z)^2)", "x and y"),
        ("0,5*dot(x,y)", "0.5"),
        ("x^T A y", "matrix"),
        ("dot(X,Y)", "lower case"),
        ("exp(x*y", "never closed"),
        ("x*y +", "ends too early"),
        ("", "empty"),
        ("x*y/0", "not finite"),
        ("sqrt(-1)*x*y", "not a real"),
        ("sqrt((1/3)/min(-1,x*y))", "not a real"),
        ("min(x)", "2 or more"),
        ("x[-1]*y[-1]", "counted from 0"),
        (r"\sum_i w_i x_i y_i", "components"),
        (r"\sum_{n=1}^d x^n y^n", "components"),
        (r"\sum_i \sum_j x_i y_j", "sum(x)*sum(y)"),
        (r"\sum_i x_i y_i + x_i", "sum(...)"),
        ("x[i]*y[i]", "sum(...)"),
        ("e−γ‖x−y‖²", "exponent"),
        ("(x·y+1)p", "^p"),
        ("e^-|x-y|/l", "exponent"),
        ("e^-gamma*norm(x-y)^2", "exponent"),
        ("dot(x,y)^1/2", "x^(1/2)"),
        (r"\phi(x)\phi(y)", "function phi"),
        (r"\delta(x-y)", "same(x,y)"),
        (r"x y + \delta_{xy}", "same(x,y)"),
        ("x(1)*y(1)", "x[0]"),
        ("exp(-γ‖x−y‖²) (3)", "equation"),
        ("exp x^T y", "parentheses"),
        ("|x|^2H + |y|^2H", "exponent"),
        ("sin x 2^y", "parentheses"),
        ("x^t y", "x^T y"),
        ("x^T y^2", "(x^T y)^2"),
        ("min(s,t)", "x and y"),
        ("K(s,t) = min(s,t) - st", "between factors"),
        ("K(u,v) = u*y", "u and v"),
        ("k(rho) = exp(-rho)", "two points"),
        ("exp(-d^2)", "dimension"),
        ("E^(x*y)", "lower case"),
        ("exp(i*(x-y))", "cos"),
        ("\frac{1}{1+x*y}", "raw string"),
        ("__import__('os').system('true')", "Cannot read"),
    ],
)
def test_what_could_be_misread_is_refused_with_advice(text, advice):
    with pytest.raises(FormulaError) as error:
        ka.kernel(text)
    assert advice in str(error.value)


def test_an_error_points_at_the_place():
    with pytest.raises(FormulaError) as error:
        ka.kernel("1 + dot(x,y) * * 2")
    shown, caret = str(error.value).splitlines()[1:]
    assert caret.index("^") == shown.rindex("*")


@pytest.mark.parametrize(
    "text",
    [
        "9^9^9^9",
        "1e999999999",
        "x^100000",
        "(x^10000)^10000",
        "Gamma(10^9)",
        "exp(10^900*log(2))",
        "exp(exp(exp(exp(9))))",
        "(" * 5000 + "x" + ")" * 5000,
        "x^" * 5000 + "x",
        "√" * 5000 + "x",
        "x+" * limits.FORMULA_TOKENS + "x",
        "sum(x[0:999999999])",
    ],
    ids=range(12),
)
def test_input_past_a_limit_is_refused(text):
    with pytest.raises(LimitError):
        ka.kernel(text)


ATOMS = ["x[0]", "y[1]", "dot(x,y)", "norm(x-y)", "norm1(x[0,2]-y[0,2])", "prod(1+x*y)", "a", "2", "0.3", "pi", "d"]
FORMS = ["({}+{})", "({}-{})", "({}*{})", "({}/({}+5))", "min({},{})", "exp({}-{})", "(abs({})^1.5*{}^2)", "(-{}*3*{})"]
formulas = st.recursive(
    st.sampled_from(ATOMS), lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner), max_leaves=7
)


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(formulas)
def test_text_parses_back_to_the_same_expression(text):
    expr = parse_expression(text)
    assert parse_expression(to_text(expr)) == expr


@pytest.mark.parametrize("plain", SPELLINGS)
def test_latex_parses_back(plain):
    if "[1]" not in plain:
        assert parse_expression(to_latex(parse_expression(plain))) == parse_expression(plain)


PIECES = [*"xy+-*/^()[]{}|‖<>,.·_'²√ 012", "dot", "norm", "exp", "min", "sum", r"\frac", "^T", "where", "=", "a", "e"]


@settings(derandomize=True, database=None, deadline=None, max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_text_is_a_kernel_or_a_clear_error(text):
    try:
        kernel = ka.kernel(text)
    except KalgebraError as error:
        assert str(error)
    else:
        assert ka.from_json(kernel.to_json()) == kernel
