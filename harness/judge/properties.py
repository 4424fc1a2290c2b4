"""Where results are not unique, each of these turns them into tensors that must agree.

A function takes the call's arguments by name and the returned tensors. Those that pick elements
read the first argument, along the one named `dim`.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from harness.tensors.numbers import widened

Given = dict[str, Any]
Invariants = dict[str, Tensor]
Property = Callable[[Given, list[Tensor]], Invariants]


def _in_float64(function: Property) -> Property:
    """Factors are multiplied in float64, and the products rounded to the results' dtype."""

    def rounded(arguments: Given, results: list[Tensor]) -> Invariants:
        wide = [each if each.dtype == torch.int32 else widened(each) for each in results]
        found = function(arguments, wide)
        if results[0].dtype in (torch.float64, torch.complex128):
            return found
        narrow = {torch.float64: results[0].real.dtype, torch.complex128: torch.complex64}
        return {name: each.to(narrow.get(each.dtype, each.dtype)) for name, each in found.items()}

    rounded.__name__ = function.__name__
    return rounded


def _first(arguments: Given) -> Tensor:
    return next(iter(arguments.values()))


def _picked(source: Tensor, dim: int, indices: Tensor) -> Invariants:
    valid = (indices >= 0) & (indices < source.size(dim))
    return {
        "validity of the indices": valid,
        "input at the indices": source.gather(dim, indices * valid),
    }


def selection(arguments: Given, results: list[Tensor]) -> Invariants:
    """(values, indices), or indices alone: among equal elements any may be picked."""
    source = torch.atleast_1d(_first(arguments))
    dim, indices = arguments.get("dim", -1), results[-1]
    if dim is None:
        source, dim, indices = source.flatten(), 0, indices.flatten()
    if indices.dim() < source.dim():
        indices = indices.unsqueeze(dim)
    return _picked(source, dim, indices) | ({"values": results[0]} if len(results) > 1 else {})


def permutation(arguments: Given, results: list[Tensor]) -> Invariants:
    """A selection that picks no element twice."""
    dim = arguments.get("dim", -1)
    repeats = torch.atleast_1d(results[-1]).sort(dim).values.diff(dim=dim) == 0
    return selection(arguments, results) | {"repeats among the indices": repeats}


def unordered(arguments: Given, results: list[Tensor]) -> Invariants:
    """A permutation whose elements may come in any order."""
    values, order = results[0].sort(arguments.get("dim", -1))
    return permutation(arguments, [values, results[1].gather(arguments.get("dim", -1), order)])


@_in_float64
def qr(arguments: Given, results: list[Tensor]) -> Invariants:
    q, r = results
    square = r[..., : r.size(-2)]  # for a wide R, the whole of R^H R could take gigabytes
    found = {"R^H R": square.mH @ r, "R below its diagonal": r.tril(-1)}
    return found if q.dim() < 2 else found | {"Q R": q @ r, "Q^H Q": q.mH @ q}


@_in_float64
def svd(arguments: Given, results: list[Tensor]) -> Invariants:
    u, s, vh = results
    rank = s.size(-1)
    product = (u[..., :rank] * s.unsqueeze(-2)) @ vh[..., :rank, :]
    return {"S": s, "U S Vh": product, "U^H U": u.mH @ u, "Vh Vh^H": vh @ vh.mH}


def svd_v(arguments: Given, results: list[Tensor]) -> Invariants:
    """For an op that returns V, and not Vh."""
    u, s, v = results
    return svd(arguments, [u, s, v.mH])


@_in_float64
def eigh(arguments: Given, results: list[Tensor]) -> Invariants:
    values, vectors = results
    return {
        "L": values,
        "Q L Q^H": (vectors * values.unsqueeze(-2)) @ vectors.mH,
        "Q^H Q": vectors.mH @ vectors,
    }


@_in_float64
def eig(arguments: Given, results: list[Tensor]) -> Invariants:
    """Eigenvalues come in any order. Sorting along a slanted line keeps conjugate pairs apart."""
    values = results[0]
    found = {"L": values.gather(-1, (values.real + values.imag / 7).argsort(-1))}
    if len(results) > 1:
        vectors, matrix = results[1], _first(arguments).to(values.dtype)
        found["A V - V L + A"] = matrix @ vectors - vectors * values.unsqueeze(-2) + matrix
        found["lengths of V"] = torch.linalg.vector_norm(vectors, dim=-2)
    return found


@_in_float64
def lu(arguments: Given, results: list[Tensor]) -> Invariants:
    p, lower, upper = results
    product = lower @ upper if p.dim() < 2 else p.to(lower.dtype) @ lower @ upper
    return {
        "P L U": product,
        "L from its diagonal up": lower.triu(),
        "U below its diagonal": upper.tril(-1),
    }


@_in_float64
def lu_factor(arguments: Given, results: list[Tensor]) -> Invariants:
    factors, pivots, *info = results
    valid = (pivots >= 1) & (pivots <= factors.size(-2))
    unpacked = torch.lu_unpack(factors, pivots.where(valid, 1))
    found = lu(arguments, list(unpacked)) | {"validity of the pivots": valid}
    return found | {"info": info[0]} if info else found


BY_NAME: dict[str, Property] = {
    each.__name__: each
    for each in (selection, permutation, unordered, qr, svd, svd_v, eigh, eig, lu, lu_factor)
}
