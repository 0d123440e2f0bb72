import numpy as np
from numpy.typing import NDArray

_Vector = NDArray[np.float64]

def price(
    spot: _Vector, strike: _Vector, years: _Vector, rate: float, volatility: float
) -> _Vector: ...
def greeks(
    spot: _Vector, strike: _Vector, years: _Vector, rate: float, volatility: float
) -> tuple[_Vector, float, float]: ...
