"""The errors that bad input raises. Each message names the cause and the remedy."""


class KalgebraError(ValueError):
    """Base of every error that kalgebra raises for bad input."""


class FormulaError(KalgebraError):
    """A formula cannot be read, or could be read in two ways."""


class DomainError(KalgebraError):
    """A domain cannot be read, does not fit the formula, or does not hold a point."""


class KernelOverflowError(DomainError):
    """A kernel's value is defined, but too large for a float."""


class DataError(KalgebraError):
    """Data has the wrong shape or type, or holds NaN or infinity."""


class ParameterError(KalgebraError):
    """A parameter is unknown, unbound or out of its range."""


class LimitError(KalgebraError):
    """Input is past one of the limits in `kalgebra.limits`."""


class InvalidKernelError(KalgebraError):
    """A method was given a kernel that is refuted for its purpose."""


class FeatureMapError(KalgebraError):
    """A kernel has no feature map of the kind asked for."""


class CertificateError(KalgebraError):
    """A certificate is malformed, or one of its steps does not hold."""
