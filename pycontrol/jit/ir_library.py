"""Keeps the functions that kernels call as unoptimised LLVM IR, which is the same for every target.

Numba would optimise each one for the host and generate machine code for it, at every level of the call tree. Here
that happens once, in the kernel that links them, for the CPU or for CUDA.
"""

from typing import Any

import llvmlite.binding as llvm
from numba.core.codegen import CodeLibrary
from numba.core.compiler import Compiler


class IrLibrary(CodeLibrary):
    """One function's IR, and references to the libraries that it calls."""

    def __init__(self, codegen: Any, name: str) -> None:
        super().__init__(codegen, name)
        self._modules: list[llvm.ModuleRef] = []
        self._callees: list[Any] = []

    def add_ir_module(self, ir_module: Any) -> None:
        module = llvm.parse_assembly(str(ir_module))
        module.data_layout = self.codegen._data_layout
        self._modules.append(module)

    def add_linking_library(self, library: Any) -> None:
        self._callees.append(library)

    def finalize(self) -> None:
        self._finalized = True

    def get_function(self, name: str) -> Any:
        return self.link_modules().get_function(name)

    def get_llvm_str(self) -> str:
        return str(self.link_modules())

    def get_asm_str(self) -> str:
        raise NotImplementedError(f"{self.name} has machine code only inside the kernels that call it")

    def link_modules(self) -> llvm.ModuleRef:
        """A new module with this function and all that it calls, each of which the optimiser may discard."""
        linked = self._modules[0].clone()
        for module in self._collect_modules({})[1:]:
            # The linker skips a discardable definition that nothing refers to yet, so callers come first.
            linked.link_in(module, preserve=True)
        for function in linked.functions:
            if not function.is_declaration and function.linkage == llvm.Linkage.external:
                function.linkage = "linkonce_odr"
        return linked

    _get_module_for_linking = link_modules

    def _collect_modules(self, visited: dict[Any, None]) -> list[llvm.ModuleRef]:
        """In topological order, callers first."""
        modules: list[llvm.ModuleRef] = []
        for callee in self._callees:
            if callee not in visited:
                visited[callee] = None
                is_ir = isinstance(callee, IrLibrary)
                modules[:0] = callee._collect_modules(visited) if is_ir else [callee._get_module_for_linking()]
        return self._modules + modules


class IrCompiler(Compiler):
    """Numba's pipeline, ending at an `IrLibrary`."""

    def compile_extra(self, func: Any) -> Any:
        state = self.state
        state.library = IrLibrary(state.targetctx.codegen(), func.__qualname__)
        state.flags = state.flags.copy()
        state.flags.no_compile = True
        result = super().compile_extra(func)
        # Numba finds a callee by its entry point, which must be a distinct built-in function. It is never called.
        entry_point = object().__sizeof__
        state.targetctx.insert_user_function(entry_point, result.fndesc, [result.library])
        return result._replace(entry_point=entry_point)
