"""Everything public has a docstring and types, and the extension's stub says what the extension holds."""

import ast
import enum
import inspect
import re
from pathlib import Path

import pytest

import lanewise as lw
from lanewise import _core


def public_members(kind):
    for base in kind.__mro__:
        if base.__module__.startswith("lanewise"):
            for name, member in vars(base).items():
                is_public = not name.startswith("_") or name in ("__call__", "__matmul__", "__getitem__")
                if is_public and (inspect.isroutine(member) or isinstance(member, property)):
                    yield name, getattr(kind, name)


def public_objects(module):
    yield module.__name__, module
    for name in module.__all__:
        value = getattr(module, name)
        if inspect.ismodule(value):
            yield from public_objects(value)
        elif callable(value):
            yield f"{module.__name__}.{name}", value
        if inspect.isclass(value) and not issubclass(value, enum.Enum):
            yield from ((f"{module.__name__}.{name}.{key}", member) for key, member in public_members(value))


PUBLIC = dict(public_objects(lw))
MODULES = [value for value in PUBLIC.values() if inspect.ismodule(value)]


def has_docstring(value):
    text = (vars(value).get("__doc__") if inspect.isclass(value) else inspect.getdoc(value)) or ""
    # Dataclasses, named tuples and nanobind fill in a signature where there is no docstring.
    lines = text.strip().splitlines()
    return len(lines) > (1 if lines and re.match(r"\w+\(.*\)( -> .*)?$", lines[0]) else 0)


def has_types(value):
    function = value.fget if isinstance(value, property) else value
    function = inspect.unwrap(function.__init__ if inspect.isclass(function) else function)
    if not inspect.isfunction(function) or not function.__module__.startswith("lanewise"):
        return True  # inherited, or the extension's, whose stub is checked below
    parameters = set(inspect.signature(function).parameters) - {"self", "cls"}
    return parameters | {"return"} <= function.__annotations__.keys()


def test_every_public_name_has_a_docstring():
    assert {
        "lanewise.fft.Plan.forward",
        "lanewise.Nufft.adjoint",
        "lanewise.mri.reconstruct",
    } <= PUBLIC.keys()
    assert [name for name, value in PUBLIC.items() if not has_docstring(value)] == []


def test_every_public_function_has_types():
    assert [name for name, value in PUBLIC.items() if not has_types(value)] == []


@pytest.mark.parametrize("module", MODULES, ids=lambda module: module.__name__)
def test_a_module_lists_what_it_defines(module):
    defined = {
        name for name, value in vars(module).items() if getattr(value, "__module__", "") == module.__name__
    }
    assert {name for name in defined if not name.startswith("_")} <= set(module.__all__)


STUB = ast.parse(Path(lw.__file__).with_name("_core.pyi").read_text())
STUB_CLASSES = {node.name: node for node in STUB.body if isinstance(node, ast.ClassDef)}


def decorators(node):
    return {ast.unparse(decorator) for decorator in getattr(node, "decorator_list", ())}


def declarations(scope):
    """By name, with those of its bases, and without what exists only for type checkers."""
    found = {}
    for base in map(ast.unparse, getattr(scope, "bases", ())):
        found |= declarations(STUB_CLASSES[base]) if base in STUB_CLASSES else {}
    for node in scope.body:
        if isinstance(node, ast.AnnAssign) and ast.unparse(node.annotation) != "TypeAlias":
            found[node.target.id] = node
        elif isinstance(node, ast.Assign):
            found[node.targets[0].id] = found[node.value.id]
        elif isinstance(node, ast.FunctionDef | ast.ClassDef) and "type_check_only" not in decorators(node):
            found[node.name] = node
    return found


def arity(function):
    return len(function.args.posonlyargs + function.args.args)


def differences(scope, native, prefix):
    declared = declarations(scope)
    held = {
        name for name, value in vars(native).items() if name[0] != "_" or hasattr(value, "__nb_signature__")
    }
    yield from (f"{prefix}{name} is not in the stub" for name in held - declared.keys())
    yield from (f"{prefix}{name} is only in the stub" for name in declared.keys() - held)
    for name in held & declared.keys():
        node, value = declared[name], getattr(native, name)
        if isinstance(node, ast.ClassDef):
            yield from differences(node, value, f"{name}.")
        elif hasattr(value, "__nb_signature__"):
            # Each overload's signature reads "def name(arg0: type, …) -> type".
            counts = [text.count(": ") + ("(self" in text) for text, *_ in value.__nb_signature__]
            if "property" in decorators(node) or arity(node) not in counts:
                yield f"{prefix}{name} takes {counts} arguments"


def test_the_stub_matches_the_extension():
    assert sorted(differences(STUB, _core, "")) == []
