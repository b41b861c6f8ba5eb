"""Other libraries' private names that groundcall relies on. Each has a test that fails when it goes."""

import ast
import inspect
import re
from importlib import import_module
from pathlib import Path

import pytest

import groundcall

# The module, the way from it to the name, and the parameters that groundcall counts on.
RELIED_ON = [
    ("aiohttp", "ClientResponse._body", None),
    ("agents", "FunctionTool._output_type_adapter", None),
    ("langchain_core.language_models", "BaseChatModel._llm_type", None),
    ("langchain_core.tools", "BaseTool._run", None),
    ("langchain_core.tools", "BaseTool._arun", None),
    ("langchain_core.tools", "BaseTool._to_args_and_kwargs", ["self", "tool_input", "tool_call_id"]),
    ("langgraph.prebuilt", "ToolNode._inject_tool_args", ["self", "tool_call", "tool_runtime", "tool"]),
    ("pydantic_ai", "_run_context._TOOL_FUNCTION_RUN_CONTEXT", None),
]
TESTED_ELSEWHERE = {
    "_sa_class_manager",  # Below.
    "_ssl_protocol",  # In models/test_network.py, with a transport's `max_size`.
}
DOCUMENTED = {"_asdict", "_exit", "_fields", "_make", "_replace"}
"""The standard library's, in spite of their look."""
_PRIVATE = re.compile(r"_[A-Za-z]\w*")


@pytest.mark.heavy("the three frameworks")
@pytest.mark.parametrize(("module", "path", "parameters"), RELIED_ON, ids=[path for _, path, _ in RELIED_ON])
def test_a_private_name_is_still_there(module, path, parameters):
    holder, name = path.split(".")
    found = getattr(getattr(import_module(module), holder), name)

    assert parameters is None or list(inspect.signature(found).parameters) == parameters


def test_sqlalchemy_still_marks_its_mapped_classes():
    from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

    class Base(DeclarativeBase):
        pass

    class Invoice(Base):
        __tablename__ = "invoices"
        id: Mapped[int] = mapped_column(primary_key=True)

    assert hasattr(Invoice, "_sa_class_manager")


def names_in(node):
    """Those that the node defines, and those that it takes from something."""
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return [node.name], []
        case ast.Name(ctx=ast.Store()):
            return [node.id], []
        case ast.Attribute(ctx=ast.Store(), value=ast.Name(id="self")):
            return [node.attr], []
        case ast.Attribute():
            return [], [node.attr]
        case ast.Call(func=ast.Name(id="getattr" | "hasattr"), args=[_, ast.Constant(value=name), *_]):
            return [], [name]
        case ast.ImportFrom():
            return [], [*(node.module or "").split("."), *(alias.name for alias in node.names)]
    return [], []


def test_no_other_private_name_is_relied_on():
    own, used = set(), set()
    for file in Path(groundcall.__file__).parent.rglob("*.py"):
        for defined, taken in map(names_in, ast.walk(ast.parse(file.read_bytes()))):
            own.update(defined)
            used.update(filter(_PRIVATE.fullmatch, taken))
    listed = {name for _, path, _ in RELIED_ON for name in path.split(".")}

    assert used - own - listed - TESTED_ELSEWHERE - DOCUMENTED == set()
