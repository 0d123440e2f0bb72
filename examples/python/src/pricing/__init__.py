"""Prices of European calls, and their sensitivities."""

from pricing._kernels import greeks, price

__all__ = ["greeks", "price"]
