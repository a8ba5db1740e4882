"""Single calls as a user of each library writes them: their names, their operands, and the checks of their results.

A case is `FUNCTION-SIZES-TYPE`. The sizes of a product are a batch, rows, a depth and columns, and those of any other
function a batch, rows and columns.
"""

import itertools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Host = NDArray[Any]

FLOATS = {"f32": "float32", "f64": "float64", "c64": "complex64"}
# The number of elements of each exact ring. `int8` stands for the integers, with entries of 8 bits.
RINGS = {"gf2": 2, "mod31": 2**31 - 1, "mod61": 2**61 - 1, "gf256": 256, "int8": 256}
# So many members of a batch are checked, and of a product or an inverse so many rows and columns.
CHECKED = 4
# The rows that repeat others in a matrix whose rank is asked for. All but one in 2**64 of the rest are independent.
REPEATED = 64


class Call(NamedTuple):
    function: str
    sizes: tuple[int, ...]
    type: str

    @staticmethod
    def parse(name: str) -> "Call":
        function, sizes, type = name.split("-")
        return Call(function, tuple(map(int, sizes.split("x"))), type)

    def operands(self) -> list[Host]:
        """They are the same for every library."""
        rng, (batch, rows, cols, *rest) = np.random.default_rng(1), self.sizes

        def random(*shape: int) -> Host:
            shape = shape if batch == 1 else (batch, *shape)
            if self.type in RINGS:
                entries = rng.integers(0, RINGS[self.type], shape, "u1" if RINGS[self.type] <= 256 else "u8")
                return entries.view("i1") if self.type == "int8" else entries
            real = rng.standard_normal(shape, "f4").astype(FLOATS[self.type])
            return real + 1j * rng.standard_normal(shape, "f4") if self.type == "c64" else real

        a = random(rows, cols)
        match self.function:
            case "matmul":
                return [a, random(cols, *rest)]
            case "cholesky" | "eigh":
                return [a @ a.mT / rows + np.eye(rows, dtype=a.dtype)]
            case "solve" | "inv" | "slogdet" if self.type in FLOATS:
                a = (a + 4 * rows**0.5 * np.eye(rows, dtype=a.dtype))[..., rng.permutation(rows), :]
            case "rank":
                a[-REPEATED:] = a[:REPEATED]
        return [a, random(rows, 1)] if self.function in ("solve", "lstsq") else [a]

    def error(self, operands: list[Host], results: list[Host]) -> float:
        """The relative error in floats. In exact arithmetic it is 0 or 1."""
        if self.sizes[0] > 1:
            members = range(min(CHECKED, self.sizes[0]))
            single = self._replace(sizes=(1, *self.sizes[1:]))
            return max(single.error([x[at] for x in operands], [y[at] for y in results]) for at in members)
        if self.type in RINGS:
            return float(not self._is_exact(operands, results[0]))
        x, y = ([array.astype(np.promote_types(array.dtype, float)) for array in own] for own in (operands, results))
        got, wanted = _compared(self.function, x, y)
        return float(np.abs(got - wanted).max() / np.abs(wanted).max())

    def _is_exact(self, operands: list[Host], result: Host) -> bool:
        a = operands[0]
        match self.function:
            case "matmul":
                return np.array_equal(self._corner(a, operands[1]), result[:CHECKED, :CHECKED])
            case "inv":
                return np.array_equal(self._corner(a, result), np.eye(CHECKED))
            case "rank":
                return int(result) == len(a) - REPEATED
            case "rref":
                leading = result[result.any(axis=1)]
                columns = leading.argmax(axis=1)
                return np.array_equal(a[:, columns].astype(float) @ leading % 2, a) and np.array_equal(
                    leading[:, columns], np.eye(len(columns))
                )
        return int(result) % 65521 == _determinant_mod(a, 65521)

    def _corner(self, a: Host, b: Host) -> Host:
        left, right = a[:CHECKED, :, None].astype(object), b[:, :CHECKED].astype(object)
        if self.type != "gf256":
            return np.asarray((left * right).sum(1) % RINGS[self.type])
        total = 0
        for bit in reversed(range(8)):
            total = (total << 1) ^ (total >> 7) * 0x11D ^ left * (right >> bit & 1)
        return np.asarray(np.bitwise_xor.reduce(total, axis=1))


def _compared(function: str, x: list[Host], y: list[Host]) -> tuple[Any, Any]:
    """Two things that are equal if the results y are right for the operands x."""
    a = x[0]
    match function:
        case "matmul":
            return y[0][:CHECKED], a[:CHECKED] @ x[1]
        case "gram":
            return y[0], a.T @ a
        case "cholesky":
            return y[0][-CHECKED:] @ y[0].T, a[-CHECKED:]
        case "solve":
            return a @ y[0], x[1]
        case "inv":
            return a[:CHECKED] @ y[0], np.eye(min(CHECKED, len(a)), len(a))
        case "slogdet":
            return y, np.array(np.linalg.slogdet(a))
        case "eigh":
            return y[1] * y[0] @ y[1].T, a
        case "svd":
            return y[0] * y[1] @ y[2], a
        case "qr":
            return y[0] @ y[1], a
        case "lstsq":
            return y[0], np.linalg.solve(a.T @ a, a.T @ x[1])
        case "expm":
            term = np.eye(len(a))
            return y[0], term + sum(term := term @ a / k for k in range(1, 80))
    return y[0], ENTRYWISE[function](np, a)


def _determinant_mod(a: Host, prime: int) -> int:
    a, determinant = a.astype(np.int64) % prime, 1
    while len(a):
        if row := int((a[:, 0] != 0).argmax()):
            a[[0, row]], determinant = a[[row, 0]], -determinant
        determinant = determinant * int(a[0, 0]) % prime
        a = (a[1:, 1:] - a[1:, :1] * pow(int(a[0, 0]), prime - 2, prime) % prime * a[0, 1:]) % prime
    return determinant


# Formulas that are written alike in every library, given its namespace.
ENTRYWISE: dict[str, Any] = {
    "squares": lambda xp, a: (a * a).sum(),
    "norm": lambda xp, a: xp.linalg.norm(a),
    "rowsums": lambda xp, a: abs(a).sum(-1),
    "columnsums": lambda xp, a: abs(a).sum(-2),
    "symmetrised": lambda xp, a: a + a.T,
    "sin": lambda xp, a: xp.sin(a),
    "exp": lambda xp, a: xp.exp(a),
    "power": lambda xp, a: abs(a) ** 1.7,
}


def _sweep(small: bool) -> list[str]:
    """Each kind of shape at several sizes, few of which are multiples of a tile."""
    entries = 10**4 if small else 2 * 10**7
    orders, long = ([5, 33], 300) if small else ([3, 6, 11, 17, 29, 50, 75, 150], 6000)
    squares = [70] if small else [300, 900, 2500]
    functions = ("inv", "solve", "slogdet")
    shapes = [
        *(f"matmul-{entries // n**2}x{n}x{n}x{n}" for n in orders),
        *(f"matmul-1x{n}x{n}x{n}" for n in squares),
        *(f"matmul-1x{rows}x{long}x{cols}" for k in (1, 5, 40) for rows, cols in [(k, long), (long, k)]),
        *(f"gram-1x{entries // n}x{n}" for n in orders[1::2]),
        *(f"{name}-{entries // n**2 // 4}x{n}x{n}" for name in functions for n in orders[::2]),
        *(f"{name}-1x{n}x{n}" for name in functions for n in squares),
        *(f"{name}-1x{long}x{long}" for name in ENTRYWISE),
    ]
    return ["-".join(parts) for parts in itertools.product(shapes, ["f32", "f64"])]


def calls_of(part: str, small: bool) -> list[str]:
    if part == "shapes":
        return _sweep(small)
    return (_SMALL if small else _FULL)[part].split()


_FULL = {
    "factorisations": """
        cholesky-1000000x7x7-f32 cholesky-60000x32x32-f32 cholesky-10000x88x88-f32 cholesky-1x4096x4096-f32
        solve-1000000x4x4-f32 solve-100000x16x16-f32 solve-1x4096x4096-f32 solve-1x8192x8192-f32 solve-1x8192x8192-f64
        slogdet-1000000x3x3-f32 slogdet-100000x16x16-f32 eigh-30000x3x3-f32 eigh-10000x32x32-f32 eigh-200x64x64-f32
        eigh-1x1000x1000-f32 svd-30000x3x3-f32 svd-10000x32x32-f32 svd-1x1000x1000-f32 qr-1x1000000x32-f32
        qr-1x1000x1000-f32 lstsq-100000x50x8-f32 lstsq-1x1000000x32-f32 expm-100000x8x8-f32 inv-1000000x4x4-c64
        inv-1x1000x1000-c64 matmul-1x4096x4096x4096-c64""",
    "exact": """
        matmul-1x16384x16384x16384-gf2 rank-1x16384x16384-gf2 rref-100x768x3488-gf2 matmul-1x4096x4096x4096-mod31
        matmul-1x4096x4096x4096-mod61 inv-1x1000x1000-mod61 matmul-1x4096x4096x4096-gf256 det-1x500x500-int8""",
}
_SMALL = {
    "factorisations": """
        cholesky-9x7x7-f32 solve-1x40x40-f64 slogdet-9x3x3-f32 eigh-9x3x3-f32 svd-9x3x3-f32 qr-1x200x8-f32
        lstsq-9x20x4-f32 expm-9x4x4-f32 inv-9x4x4-c64 matmul-1x40x40x40-c64""",
    "exact": """
        matmul-1x200x200x200-gf2 rank-1x200x200-gf2 rref-3x70x200-gf2 matmul-1x40x40x40-mod31 matmul-1x40x40x40-mod61
        inv-1x20x20-mod61 matmul-1x40x40x40-gf256 det-1x20x20-int8""",
}
