"""Writes, and the views that see them."""

import concurrent.futures

import numpy as np
import pytest
from support import assert_as_numpy, assert_same

import kronwave as kw

PROGRAMS = """
x[0] = 5; x[1:, ::-2] = x[0, :2]; x[..., -1] += 1; x[2, 3] *= 2
y = x; y += 1; y /= x[0]; y **= 2; y @= np.eye(4); y -= x.mean()
y = x[1]; y += 1; x[1, 0] = 7
y = x.T; y[0] = 1; x[0][1] = 3; x.T[1:][0][1:] = 9
y = x.reshape(2, 6); y[1, 0] = 4; x.ravel()[::5] = 0
y = x.T.ravel(); y[:] = 0; x.flatten()[0] = 1; x[:, :2].reshape(-1)[0] = 1; x[1:].reshape(-1)[1] = 8
z = np.diag(x).ravel(); x[0, 0] = 9; x[2] = z.sum()
y = np.broadcast_to(x[0], (2, 4)).reshape(-1); z = np.einsum("ij->ji", x).reshape(-1); x[0] = 9; x[2] = y.sum() + z.sum()
y = x.copy(); y[0] = 0; (+x)[0] = 1; x.astype(float)[1] = 1; x[[0]][0] = 1
y = x[0, 0]; z = y; z += 1; x[0, 0] = 6
x[0, 0], x[1, 1] = x[1, 1], x[0, 0]; x[[0, 1]] = x[[1, 0]]
x[0], x[1] = x[1], x[0]
for y in x: y /= y.sum()
x[x < 0.5] = 0; x[x[:, 0] > 0.6] = np.arange(4); x[:, x[0] > 0] = -1
x[np.diag_indices(3)] += 1; x[[2, 0], 1:3] = [[1], [2]]; x[np.eye(3, 4, 1, bool)] = [4, 5, 6]; x[[1, 1]] = x[::2]
x[x[:, 0].argmax()] = 0; k = x[0].argmin(); y = x[:, k]; y += 1
np.fill_diagonal(x, [1, 2]); x.flat[1::5] -= 1; y = x.diagonal(); x[1, 1] = 8
np.multiply(x, 2, out=x); np.sum(x, 0, out=x[0]); np.matmul(x[:, :3], x[0, :3], out=x[:, 3]); np.copyto(x[1], 2); x[2].fill(3)
y, z = np.split(x, 2, 1); z[0] = y[1]; np.flip(x)[0, 0] = 3
k = x[0].argmax() % 3; x[[0, k]] = x[[k, 0]]; x[np.arange(3), x.argmin(1)] -= 1; x[1:, x[:2].argmax(1) * 0] = [7, 8]
y = x.reshape(3, 2, 2); y[:, 1:].reshape(3, -1)[0] = 1; y[..., 0].reshape(-1)[3] = 2; x.T.ravel("F")[7] = 3; y[::2].reshape(-1)[0] = 4
y = (x * 900 - 400).astype(int); x[0] = y[0].astype("u1"); x[1] = y[1].astype("i1")
y = np.zeros(4); y += x[0]; y *= x[1]; y = y + x[2]
y = x.astype("f4"); y += x; y[0] = x[1] * 1e-3; y = y.astype(float) * 0
y = (x * 9).astype(int); y[0] = 2.9; y += 1; y //= 2; y[1] = x[1] * 5
""".strip().splitlines()  # noqa: E501


@pytest.mark.parametrize("program", PROGRAMS, ids=range(len(PROGRAMS)))
def test_programs(program, rng):
    def function(x):
        names = {"np": np, "x": x, "y": x}
        exec(program, names)
        return x, names["y"]

    assert_as_numpy(function, rng.random((3, 4)))


@pytest.mark.parametrize(
    ("program", "error"),
    [
        ("x.diagonal()[0] = 1", ValueError),
        ("np.einsum('ii->i', x)[:] = 1", ValueError),
        ("x += np.ones((2, 2, 2))", ValueError),
        ("x[0] = [1, 2, 3]", ValueError),
        ("y = x.astype(int); y += 0.5", TypeError),
        ("x[x > 0] += 1", TypeError),
        ("x[x.argmax(0) + 1] = 1", IndexError),
        ("x[2] = 0", IndexError),
        ("x[[2]] = 0", IndexError),
        ("x[0.5] = 0", IndexError),
    ],
)
def test_a_refused_write_changes_nothing(program, error):
    x = kw.asarray(np.eye(2))
    with pytest.raises(error):
        exec(program, {"np": np, "x": x})
    assert_same(x, np.eye(2))


def test_a_long_chain_of_views_still_writes_through():
    x = y = kw.zeros((2, 2), "f4")
    for _ in range(1201):
        y = y.T
    y[0, 1] = 1
    assert x.tolist() == [[0, 0], [1, 0]]


def test_jit_writes_to_copies_and_says_so_if_that_loses_the_write():
    def doubled(x):
        x *= 2
        return x

    def lost(x):
        x[0] = 7

    x = kw.ones(2, "f4")
    assert (kw.jit(doubled)(x).tolist(), x.tolist()) == ([2, 2], [1, 1])
    with pytest.raises(TypeError, match="copy"):
        kw.jit(lost)(x)
    with pytest.warns(UserWarning, match="copy"):
        kw.jit(lambda own: doubled(own).sum())(x)


def test_a_trace_cannot_change_what_is_outside_it():
    device, host = kw.zeros(2, "f4"), np.zeros(2, "f4")

    def add_to(target, x):
        target += x
        return x

    for target in (device, device[:], host, host[:]):
        with pytest.raises(TypeError, match="outside|NumPy array"):
            kw.jit(lambda x, target=target: add_to(target, x))(np.ones(2, "f4"))
    with pytest.raises(TypeError, match="outside"):
        kw.jit(lambda x: kw.fori_loop(0, 2, lambda _, y: add_to(x, y), x))(np.ones(2, "f4"))
    assert device.tolist() == host.tolist() == [0, 0]


def test_a_view_from_outside_shows_a_trace_its_latest_entries():
    x = kw.zeros(3, "f4")
    tail = x[1:]
    x[2] = 5
    assert kw.jit(lambda y: y + tail)(np.ones(2, "f4")).tolist() == [1, 6]
    assert tail.tolist() == [0, 5]


@pytest.mark.parametrize(
    "program",
    [
        "for row in h: row += x",
        "np.add(x, 1, out=h); h = h * 2",
        "np.copyto(h, x); h = h / 2",
        "g = h; h += x; h = g * 2",
        "g = h; h += x; g = g + 1",
        "h[0] += x",
    ],
)
def test_a_write_to_a_local_host_array_is_never_lost(program):
    names = {"np": np}
    exec(f"def function(x):\n    h = np.zeros((2, 3))\n    {program}\n    return h.sum()", names)
    with pytest.raises(TypeError, match="kw.zeros"):
        kw.jit(names["function"])(np.ones(3))


def test_threads_may_write_to_different_parts_of_an_array():
    x = kw.zeros((4, 9), "f4")
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda index: x.__setitem__(index, 1), np.ndindex(x.shape)))
    assert x.all()


def test_a_write_while_a_view_is_being_made_reaches_it():
    x = kw.zeros(3, "f4")
    writes = [lambda: x.fill(1)]

    def get(base):
        entries = base + 0
        while writes:
            writes.pop()()
        return entries

    assert kw._views.view(x, get, None, kw._strides.dense).tolist() == [1, 1, 1]


def test_a_value_stored_in_an_argument_is_not_lost_silently():
    def update(state):
        state["w"] = state["w"] + 1
        return state

    assert kw.jit(update)({"w": np.ones(1, "f4")})["w"] == 2
    with pytest.raises(TypeError, match="writes to an argument"):
        kw.jit(lambda state: update(state) and None)({"w": np.ones(1, "f4")})
