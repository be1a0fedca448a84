"""Exact versions of library functions. Importing this fills `arrays.OPERATIONS`."""

from headproof.checks.exact.arrays import OPERATIONS
from headproof.checks.exact.libraries import (
    numpy_arrays,
    numpy_reductions,
    numpy_ufuncs,
    python,
    scipy,
    sklearn,
    torch,
)

for _library in (numpy_ufuncs, numpy_arrays, numpy_reductions, python, scipy, sklearn, torch):
    OPERATIONS.update(_library.OPERATIONS)
