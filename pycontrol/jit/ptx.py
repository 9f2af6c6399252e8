"""Compiles a function of one element to a CUDA kernel, with the NVPTX target of the LLVM that Numba ships.

The IR is the one that the CPU runs, so vectors, structs and intrinsics are defined once. No GPU or toolkit is needed.
"""

import re
from typing import Any

import llvmlite.binding as llvm
import numba
from llvmlite import ir
from numba.core.compiler_lock import global_compiler_lock

from pycontrol.jit.callbacks import emit_call
from pycontrol.jit.struct_types import BYTE_POINTER, TO_POINTER
from pycontrol.jit.structs import Struct

BLOCK_SIZE = 128
ENTRY_NAME = "run_grid"
# The driver compiles PTX for this compute capability, Turing's, to any later GPU.
MIN_COMPUTE_CAPABILITY = (7, 5)
_TRIPLE = "nvptx64-nvidia-cuda"

# Thread (x, y) takes offset x of group `first_group` + y, if that is less than the group's size or its count.
_ENTRY = """
define ptr @{to_pointer}(i64 %address) alwaysinline {{
  %global = inttoptr i64 %address to ptr addrspace(1)
  %generic = addrspacecast ptr addrspace(1) %global to ptr
  ret ptr %generic
}}
define float @sqrtf(float %x) alwaysinline {{
  %root = call afn float @llvm.sqrt.f32(float %x)
  ret float %root
}}
declare float @llvm.sqrt.f32(float)
declare void @call_element(ptr, i64, i64)
define ptx_kernel void @{name}(ptr readonly byval([{size} x i8]) align 16 %parameters, i64 %first_group,
                               i64 %group_size, i64 %counts) "nvvm.maxntid"="{block_size}" "nvvm.minctasm"="{blocks}" {{
start:
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %row = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.y()
  %block_start = mul nuw nsw i32 %block, {block_size}
  %offset32 = add nuw nsw i32 %block_start, %thread
  %offset = zext i32 %offset32 to i64
  %first_group32 = trunc i64 %first_group to i32
  %group32 = add nuw nsw i32 %first_group32, %row
  %group = zext i32 %group32 to i64
  %is_dense = icmp eq i64 %counts, 0
  br i1 %is_dense, label %test, label %read_count
read_count:
  %table = call ptr @{to_pointer}(i64 %counts)
  %counter = getelementptr i32, ptr %table, i64 %group
  %count32 = load i32, ptr %counter
  %count = zext i32 %count32 to i64
  br label %test
test:
  %limit = phi i64 [%group_size, %start], [%count, %read_count]
  %exists = icmp ult i64 %offset, %limit
  br i1 %exists, label %run, label %end
run:
  call void @call_element(ptr %parameters, i64 %group, i64 %offset)
  br label %end
end:
  ret void
}}
declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.y()
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
"""


def compile_ptx(element: Any, parameters: type[Struct], resident_blocks: int) -> str:
    """`resident_blocks` must fit on a multiprocessor at once, which limits the registers of a thread."""
    with global_compiler_lock:
        machine = _create_target_machine()
        entry = _ENTRY.format(
            to_pointer=TO_POINTER,
            name=ENTRY_NAME,
            size=parameters.dtype.itemsize,
            block_size=BLOCK_SIZE,
            blocks=resident_blocks,
        )
        caller, library = _emit_caller(element, parameters)
        module = llvm.parse_assembly(entry)
        for part in module, caller, library.link_modules():
            part.triple, part.data_layout = _TRIPLE, str(machine.target_data)
            if part is not module:
                module.link_in(part)
        # With everything inlined, structs on the stack become registers.
        for function in module.functions:
            if not function.is_declaration and function.name != ENTRY_NAME:
                function.linkage = "internal"
                function.add_function_attribute("alwaysinline")
        for variable in module.global_variables:
            variable.linkage = "internal"
        options = llvm.create_pipeline_tuning_options(speed_level=3)
        options.loop_vectorization = options.slp_vectorization = False
        builder = llvm.create_pass_builder(machine, options)
        builder.getModulePassManager().run(module, builder)
        ptx: str = machine.emit_assembly(module)
    if external := re.findall(r"\.extern \.func\s+(?:\(.*?\)\s+)?(\w+)", ptx):
        raise TypeError(f"{element.__name__} calls {', '.join(external)}, which a GPU does not have")
    return ptx


def _create_target_machine() -> llvm.TargetMachine:
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    processor = "sm_{}{}".format(*MIN_COMPUTE_CAPABILITY)
    return llvm.Target.from_triple(_TRIPLE).create_target_machine(cpu=processor, features="+ptx78", opt=3)


def _emit_caller(element: Any, parameters: type[Struct]) -> tuple[llvm.ModuleRef, Any]:
    """`call_element`, which adapts Numba's calling convention, and the library that it calls."""
    module, index = ir.Module(), ir.IntType(64)
    caller = ir.Function(module, ir.FunctionType(ir.VoidType(), [BYTE_POINTER, index, index]), "call_element")
    builder = ir.IRBuilder(caller.append_basic_block())
    library = emit_call(builder, element, (parameters.numba_type, numba.int64, numba.int64), caller.args)
    builder.ret_void()
    return llvm.parse_assembly(str(module)), library
