"""Exact, series, Fourier, Mercer and low-rank feature maps."""
