"""The kernels against closed forms, and the service over loopback."""

import math
import socket
import subprocess
import sys
from statistics import NormalDist

import httpx
import numpy as np
import pytest

import pricing

BOOK = {
    "spot": [100, 42.0],
    "strike": [100, 40.0],
    "years": [1, 0.5],
    "rate": 0.05,
    "volatility": 0.2,
}
COLUMNS = [np.array(BOOK[name]) for name in ("spot", "strike", "years")]


def closed_forms(s, k, t, r=0.05, v=0.2):
    normal = NormalDist()
    d1 = (math.log(s / k) + (r + v * v / 2) * t) / (v * math.sqrt(t))
    paid = k * math.exp(-r * t) * normal.cdf(d1 - v * math.sqrt(t))
    return s * normal.cdf(d1) - paid, normal.cdf(d1), t * paid, s * normal.pdf(d1) * math.sqrt(t)


PRICE, DELTA, RHO, VEGA = np.array([closed_forms(*row) for row in zip(*COLUMNS, strict=True)]).T


def test_prices_and_greeks_match_the_closed_forms():
    assert pricing.price(*COLUMNS, 0.05, 0.2) == pytest.approx(PRICE, rel=1e-12)
    delta, rho, vega = pricing.greeks(*COLUMNS, rate=0.05, volatility=0.2)
    assert [*delta, rho, vega] == pytest.approx([*DELTA, RHO.sum(), VEGA.sum()], rel=1e-12)


@pytest.fixture(scope="module")
def service():
    # The socket listens before the server starts, so a request simply waits for it.
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = ["-m", "uvicorn", "pricing.service:app", "--fd", str(listener.fileno())]
        server = subprocess.Popen([sys.executable, *command], pass_fds=[listener.fileno()])
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
    try:
        with httpx.Client(base_url=address, timeout=120, trust_env=False) as client:
            yield client
    finally:
        server.terminate()
        server.wait()


def test_the_service_prices_a_book(service):
    assert service.post("/price", json=BOOK).json()["prices"] == pytest.approx(PRICE)
    greeks = service.post("/greeks", json=BOOK).json()
    assert greeks["delta"] == pytest.approx(DELTA)
    assert (greeks["rho"], greeks["vega"]) == pytest.approx((RHO.sum(), VEGA.sum()))
    empty = BOOK | {"spot": [], "strike": [], "years": []}
    assert service.post("/price", json=empty).json() == {"prices": []}


@pytest.mark.parametrize("path", ["/price", "/greeks"])
@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"strike": [100.0]}, "the shapes [2] and [1] differ"),
        ({"years": [1, -1]}, "must be positive"),
        ({"volatility": 0}, "must be positive"),
        ({"spot": [1, "2"]}, "body.spot.1"),
        ({"rate": None}, "body.rate"),
        ({"vol": 0.2}, "body.vol"),
        ({"spot": [1] * 100_001}, "at most 100000"),
        ({"rate": -1e6}, "too extreme"),
    ],
)
def test_a_bad_book_is_refused_with_its_reason(service, path, change, reason):
    response = service.post(path, json=BOOK | change)
    assert response.status_code == 422
    assert reason in response.json()["detail"]
    assert ".cpp" not in response.text


@pytest.mark.parametrize("body", ["", "{", "[]", '{"spot": [NaN]}', '{"spot": [1e999]}'])
def test_bad_json_is_refused_and_the_next_request_works(service, body):
    response = service.post("/price", content=body, headers={"content-type": "application/json"})
    assert response.status_code == 422
    assert service.post("/price", json=BOOK).status_code == 200
