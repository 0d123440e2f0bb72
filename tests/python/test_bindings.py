"""What <weft/python.hpp> promises, through the module that probe.cpp makes."""

import sys

import numpy as np
import probe
import pytest

ROWS = np.arange(24, dtype=np.float32).reshape(4, 6)
VIEWS = [ROWS, ROWS.T, ROWS[::-1, 1::2], np.broadcast_to(ROWS[0], (3, 6))]


class Tensor:
    """Another library's array, which offers only DLPack."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


def ints(*values):
    return np.array(values, np.int32)


@pytest.mark.parametrize("wrap", [np.asarray, Tensor])
@pytest.mark.parametrize("rows", VIEWS)
def test_arrays_go_in_and_out_in_place_without_the_gil(rows, wrap):
    np.testing.assert_array_equal(probe.scale(wrap(rows), factor=2), rows * 2, strict=True)
    (seen, made), result, had_gil = probe.observe(wrap(rows))
    assert seen == rows.ctypes.data
    assert made == np.from_dlpack(result).ctypes.data
    assert not had_gil


def test_results_are_writable_and_arguments_are_let_go():
    references = sys.getrefcount(ROWS)
    result = probe.scale(ROWS, 1)
    result += 1
    assert (result[0, 0], ROWS[0, 0]) == (1, 0)
    with pytest.raises(TypeError):
        probe.pick((ROWS, ROWS), 0)
    assert sys.getrefcount(ROWS) == references


def test_tuples_scalars_and_empty_arrays():
    quotient, greater, halves = probe.pick((ints(9, 1), ints(2, 3)), 0)
    assert quotient == 4
    np.testing.assert_array_equal(greater, np.array([True, False]), strict=True)
    np.testing.assert_array_equal(halves, np.array([9, 1], np.float16), strict=True)
    assert probe.scale(ROWS[:0], 1).shape == (0, 6)


def test_the_signature_names_the_types():
    assert "rows: ndarray[dtype=float32, shape=(*, *)" in probe.scale.__doc__
    assert "Scales a matrix." in probe.scale.__doc__


MISALIGNED = np.frombuffer(bytes(17), np.float32, offset=1).reshape(2, 2)


@pytest.mark.parametrize(
    ("function", "arguments", "error", "message"),
    [
        (probe.scale, (ROWS.astype(float), 1), TypeError, "rows must hold float32, not float64"),
        (probe.scale, (ROWS[0], 1), ValueError, r"rows must have rank 2, not the shape \[6\]"),
        (probe.scale, (MISALIGNED, 1), ValueError, "rows is not at an aligned address"),
        (probe.scale, (ROWS.astype(">f4"), 1), TypeError, "incompatible function arguments"),
        (probe.scale, ([[1.0]], 1), TypeError, "incompatible function arguments"),
        (probe.scale, (None, 1), TypeError, "incompatible function arguments"),
        (probe.pick, ((ints(1), ints(1, 2)), 0), ValueError, r"shapes \[.\] and \[.\] differ"),
        (probe.pick, ((ints(1), ints(1)), 3), IndexError, "index 3 is out of bounds.*probe.cpp"),
        (probe.pick, ((ints(1), ints(0)), 0), ZeroDivisionError, "division of 1 by 0"),
    ],
)
def test_a_mistake_raises_a_clear_exception(function, arguments, error, message):
    with pytest.raises(error, match=message):
        function(*arguments)
