"""The pricer over HTTP. Start it with `uvicorn pricing.service:app`."""

from collections.abc import Callable
from typing import Annotated, TypeVar

import numpy as np
from fastapi import FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from numpy.typing import ArrayLike
from pydantic import BaseModel, ConfigDict, Field

import pricing

MOST_OPTIONS = 100_000

Column = Annotated[list[float], Field(max_length=MOST_OPTIONS, fail_fast=True)]
Result = TypeVar("Result")


class Book(BaseModel):
    """Calls, as three columns of one length, and the market that they share."""

    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)

    spot: Column
    strike: Column
    years: Column
    rate: float
    volatility: float


class Prices(BaseModel):
    prices: list[float]


class Greeks(BaseModel):
    delta: list[float]
    rho: float
    vega: float


app = FastAPI(title="Option pricer")


@app.exception_handler(RequestValidationError)
def explain_bad_request(_: Request, error: RequestValidationError) -> JSONResponse:
    """FastAPI's own answer repeats the input, which may be huge, or a NaN that JSON cannot hold."""
    first = error.errors()[0]
    place = ".".join(ascii(part).strip("'") for part in first["loc"])
    return JSONResponse({"detail": f"{place}: {first['msg']}"}, status_code=422)


def run(kernel: Callable[..., Result], book: Book) -> Result:
    columns = [np.array(column, np.float64) for column in (book.spot, book.strike, book.years)]
    try:
        return kernel(*columns, book.rate, book.volatility)
    except ValueError as error:
        # The message ends with a line of the C++ source, which is not the client's business.
        raise HTTPException(422, str(error).rpartition(" at ")[0]) from error


def require_finite(*results: ArrayLike) -> None:
    if not all(np.isfinite(result).all() for result in results):
        raise HTTPException(422, "these inputs are too extreme to price")


# FastAPI runs plain functions on a pool of threads, and Weft releases the GIL, so requests overlap.
@app.post("/price")
def price(book: Book) -> Prices:
    prices = run(pricing.price, book)
    require_finite(prices)
    return Prices(prices=prices.tolist())


@app.post("/greeks")
def greeks(book: Book) -> Greeks:
    delta, rho, vega = run(pricing.greeks, book)
    require_finite(delta, rho, vega)
    return Greeks(delta=delta.tolist(), rho=rho, vega=vega)
