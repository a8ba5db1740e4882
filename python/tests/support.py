"""NumPy is the oracle: the same function runs on its arrays, on ours, and under jit."""

import os
import subprocess
import sys
import textwrap

import numpy as np

import kronwave as kw


def assert_same(got, wanted, tolerance=None):
    """Results agree in structure, shape, entries and type, where NumPy's wider integers are our int32."""
    if isinstance(wanted, tuple | list):
        assert len(got) == len(wanted)
        for own, other in zip(got, wanted, strict=True):
            assert_same(own, other, tolerance)
        return
    if type(wanted) is int:
        assert got == wanted
        return
    got, wanted = np.asarray(got), np.asarray(wanted)
    assert (got.shape, got.dtype) == (wanted.shape, np.int32 if wanted.dtype.kind in "iu" else wanted.dtype)
    if wanted.dtype.kind not in "fc":
        np.testing.assert_array_equal(got, wanted)
        return
    tolerance = tolerance or 200 * np.finfo(wanted.dtype).eps
    scale = np.abs(wanted[np.isfinite(wanted)]).max(initial=0)
    np.testing.assert_allclose(got, wanted, rtol=tolerance, atol=tolerance * scale)


def assert_as_numpy(function, *arrays, tolerance=None):
    with np.errstate(all="ignore"):
        wanted = function(*(array.copy() for array in arrays))
    eager = function(*map(kw.asarray, arrays))
    assert not any(isinstance(leaf, np.ndarray) for leaf in kw._trees.leaves(eager)), "the CPU has computed a result"
    assert_same(eager, wanted, tolerance)
    assert_same(kw.jit(function)(*arrays), wanted, tolerance)


def start_python(program):
    source = "import numpy as np, kronwave as kw\n" + textwrap.dedent(program)
    environment = os.environ | {"PYTHONUNBUFFERED": "1"}
    return subprocess.Popen(
        [sys.executable, "-c", source], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=environment
    )


def output_of(process):
    """The output of a process that must end by itself, and cleanly."""
    try:
        output, errors = process.communicate(timeout=300)
    finally:
        process.kill()
    assert (process.returncode, "panic" in errors) == (0, False), errors
    return output
