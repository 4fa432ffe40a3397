"""Sparing Numba the machine code of functions that only other compiled functions call.

Numba optimises each function, together with all that it calls, and makes machine code of it. It
then does so again for that function's caller, and only the outermost result is ever run. Small
functions nested five deep would so pay five times. The overridden methods are Numba's private ones;
if it renames them, compiling only gets slower.
"""

from collections.abc import Callable
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _CalleePipeline(Compiler):
    """Numba's usual passes, which end in a library that is fit only for linking."""

    def compile_extra(self, func: Callable[..., Any]) -> Any:
        self.state.library = _LinkOnly(self.state.targetctx.codegen(), func.__qualname__)
        return super().compile_extra(func)


class _LinkOnly(JITCodeLibrary):
    _final_module: Any

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        # The execution engine needs the module's variables, but none of its functions.
        whole = self._final_module
        self._final_module = self._variables = whole.clone()
        for function in self._variables.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"
        super()._finalize_final_module()
        self._final_module = whole


CALLEE = {"error_model": "numpy", "pipeline_class": _CalleePipeline}
"""Numba's options for such a function."""
