#!/usr/bin/env python3
"""Writes the Fortran module from the C header. Run it after a change to that:

tools/fortran_module.py include/halograph/halograph.h > include/halograph/halograph.f90
"""

import argparse
import ctypes
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

HEAD = """\
! The C interface, for Fortran 2018. halograph.h says what each call does, and docs/fortran.md how
! the two differ. tools/fortran_module.py writes this file from that header.

module halograph
  use, intrinsic :: iso_c_binding
  implicit none
"""

STRING = """\
! The text that a C pointer holds.
function halograph_string(pointer) result(text)
  type(c_ptr), intent(in) :: pointer
  character(:), allocatable :: text
  character(kind=c_char), pointer :: letters(:)
  interface
    integer(c_size_t) function strlen(string) bind(c)
      import
      type(c_ptr), value :: string
    end function
  end interface
  call c_f_pointer(pointer, letters, [strlen(pointer)])
  text = transfer(letters, repeat(' ', size(letters)))
end function"""

# A C type's name in Fortran, and its layout.
SCALARS: dict[str, tuple[str, Any]] = {
    "int": ("integer(c_int)", ctypes.c_int),
    "halograph_status": ("integer(c_int)", ctypes.c_int),
    "MPI_Fint": ("integer(c_int)", ctypes.c_int),
    "uint32_t": ("integer(c_int32_t)", ctypes.c_int32),
    "int64_t": ("integer(c_int64_t)", ctypes.c_int64),
    "size_t": ("integer(c_size_t)", ctypes.c_int64),
    "double": ("real(c_double)", ctypes.c_double),
}

# What the header says only in words.
OPTIONAL = {"options", "largest", "comm_dim", "done", "adjoint", "solve.report"}
COMPLEX = {"axpby.a": "", "axpby.b": "", "block_axpy.a": "(*)", "block_dot.results": "(*)"}
ARRAYS = {"norm.results", "solver_get_history.residuals"}
KEPT = {"context_set_stream.stream", "vector_wrap.data", "callback_create.data", "callback.data"}


@dataclass(frozen=True)
class Variable:
    """A member or a parameter."""

    name: str
    base: str
    stars: int
    is_const: bool
    extents: list[str]

    @staticmethod
    def of(text: str) -> "Variable":
        if pointer := re.search(r"\(\*(\w+)\)", text):
            return Variable(pointer[1], "function", 1, False, [])
        base, name = re.findall(r"\b(?!const\b)[A-Za-z]\w*", text)
        extents = re.findall(r"\[(\d+)\]", text)
        return Variable(name, base, text.count("*"), "const" in text, extents)

    def shaped(self) -> str:
        return self.name + (f"({', '.join(reversed(self.extents))})" if self.extents else "")


def variables(text: str, separator: str) -> list[Variable]:
    pieces = [piece.strip() for piece in text.split(separator)]
    return [Variable.of(piece) for piece in pieces if piece not in ("", "void")]


def indented(lines: Iterator[str] | list[str]) -> list[str]:
    return [line and f"  {line}" for line in lines]


def constants(body: str) -> Iterator[str]:
    value = -1
    for item in body.split(","):
        name, _, given = item.partition("=")
        value = int(given) if given else value + 1
        yield f"integer(c_int), parameter :: {name.strip()} = {value}"


def derived_type(name: str, members: list[Variable]) -> Iterator[str]:
    """All is zero at first, but for the size."""
    fields = []
    for member in members:
        layout = ctypes.c_int64 if member.stars else SCALARS[member.base][1]
        for extent in member.extents:
            layout = layout * int(extent)
        fields.append((member.name, layout))
    size = ctypes.sizeof(type(name, (ctypes.Structure,), {"_fields_": fields}))
    yield f"type, bind(c) :: {name}"
    for member in members:
        if member.stars:
            kind = "funptr" if member.base == "function" else "ptr"
            yield f"  type(c_{kind}) :: {member.name} = c_null_{kind}"
        else:
            value = size if member.name == "size" else 0
            yield f"  {SCALARS[member.base][0]} :: {member.shaped()} = {value}"
    yield "end type"


def dummy(function: str, given: Variable, handles: list[str]) -> str:
    """The declaration of a parameter."""
    key = f"{function.removeprefix('halograph_')}.{given.name}"
    use = "intent(in)" if given.is_const else "intent(inout)"
    optional = ", optional" if {key, given.name} & OPTIONAL else ""
    name = given.shaped()
    if key in KEPT:
        kind, use = "type(c_ptr)", "value"
    elif key in COMPLEX:
        kind, name = "complex(c_double_complex)", given.name + COMPLEX[key]
    elif given.base == "halograph_callback":
        return f"procedure(halograph_callback){optional} :: {name}"
    elif given.base in handles:
        kind = f"type({given.base})"
        use = "value" if given.stars == 1 else use
        name += "(*)" if given.stars == 2 and given.is_const else ""
    elif given.stars == 2 or (given.stars == 1 and given.extents):
        kind, use = "type(c_ptr)", "intent(inout)"
    elif given.base in ("void", "char"):
        kind, name = "type(*)" if given.base == "void" else "character(kind=c_char)", f"{name}(*)"
    else:
        kind = SCALARS[given.base][0] if given.base in SCALARS else f"type({given.base})"
        use = use if given.stars or given.extents else "value"
        name += "(*)" if key in ARRAYS else ""
    return f"{kind}, {use}{optional} :: {name}"


@dataclass(frozen=True)
class Function:
    name: str
    symbol: str
    result: str
    parameters: list[Variable]

    def texts(self) -> list[str]:
        return [each.name for each in self.parameters if (each.base, each.stars) == ("char", 1)]

    def needs_wrapper(self) -> bool:
        return self.result == "const char*" or bool(self.texts())

    def call(self) -> str:
        return f"{self.name}({', '.join(each.name for each in self.parameters)})"

    def interface(self, handles: list[str]) -> Iterator[str]:
        kind = "subroutine" if self.result == "void" else "function"
        result = {"void": "", "const char*": "type(c_ptr) "}.get(self.result, "integer(c_int) ")
        label = f", name='{self.symbol}'" if self.symbol != self.name else ""
        yield f"{result}{kind} {self.call()} bind(c{label})"
        yield "  import"
        yield from (f"  {dummy(self.symbol, each, handles)}" for each in self.parameters)
        yield f"end {kind}"

    def wrapper(self, handles: list[str]) -> Iterator[str]:
        """It takes and gives Fortran's strings."""
        yield f"function {self.call()} result(answer)"
        for each in self.parameters:
            text = f"character(*), intent(in) :: {each.name}"
            yield f"  {text if each.name in self.texts() else dummy(self.name, each, handles)}"
        gives_text = self.result == "const char*"
        yield f"  {'character(:), allocatable' if gives_text else 'integer(c_int)'} :: answer"
        inner = replace(self, name="in_c")
        yield from indented(["interface", *indented(inner.interface(handles)), "end interface"])
        call = inner.call()
        for name in self.texts():
            call = re.sub(rf"\b{name}\b", f"trim({name})//c_null_char", call)
        yield f"  answer = {f'halograph_string({call})' if gives_text else call}"
        yield "end function"


def module(header: str) -> Iterator[str]:
    code = re.sub(r"/\*.*?\*/", "", header, flags=re.DOTALL)
    handles = re.findall(r"typedef struct (\w+) \1;", code)
    structs = {
        name: variables(body, ";") for name, body in re.findall(r"struct (\w+) \{([^}]*)\}", code)
    }
    structs["halograph_format"] += structs.pop("halograph_extended_format")[1:]
    functions = [
        Function(name.removesuffix("_fortran"), name, result, variables(parameters, ","))
        for result, name, parameters in re.findall(
            r"^(halograph_status|void|const char\*) (\w+)\(([^)]*)\);", code, re.MULTILINE
        )
        if "MPI_Comm" not in parameters
    ]

    for body in re.findall(r"enum \{([^}]*)\}", code):
        yield from indented([*constants(body), ""])
    for name in handles:
        yield from indented([*derived_type(name, [Variable.of("void* handle")]), ""])
    for name, members in structs.items():
        yield from indented([*derived_type(name, members), ""])
    for name, parameters in re.findall(r"typedef int \(\*(\w+)\)\(([^)]*)\);", code):
        lines = Function(name, name, "int", variables(parameters, ",")).interface(handles)
        yield from indented(["abstract interface", *indented(lines), "end interface", ""])
    yield "  interface"
    for function in functions:
        if not function.needs_wrapper():
            yield from indented(indented(function.interface(handles)))
    yield from ["  end interface", "", "contains", ""]
    for function in filter(Function.needs_wrapper, functions):
        yield from indented([*function.wrapper(handles), ""])
    yield from indented(STRING.splitlines())
    yield from ["", "end module"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("header", type=Path)
    print(HEAD)
    for line in module(parser.parse_args().header.read_text()):
        print(" &\n".join(textwrap.wrap(line, 98, subsequent_indent=" " * 8)))


if __name__ == "__main__":
    main()
