"""NumPy functions and their loops as one submission on any GPU, in real or complex floats or exactly.

>>> @kw.jit
... def gram(a):
...     return a.T @ a
>>> gram(np.float32([[1, 2], [3, 4]]))
array([[10., 14.],
       [14., 20.]], dtype=float32)

The functions here have NumPy's names. Their results are `Array`s if any argument is one, and otherwise NumPy's. Those
that make an array out of nothing, such as `zeros`, always give an `Array`.
"""

from . import exact as exact
from . import linalg as linalg
from ._arithmetic import *
from ._array import Array as Array
from ._bits import *
from ._complex import *
from ._creation import *
from ._device import *
from ._dtypes import GF as GF
from ._dtypes import Mod as Mod
from ._elementary import *
from ._errors import *
from ._indexing import *
from ._jit import Function as Function
from ._jit import jit as jit
from ._joining import *
from ._loops import *
from ._native import VERSION as _VERSION
from ._products import *
from ._program import Report as Report
from ._program import last_report as last_report
from ._reductions import *
from ._series import *
from ._statistics import *
from ._views import *

__version__ = _VERSION
