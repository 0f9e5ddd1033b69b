import ast
import inspect
from pathlib import Path

from snake_arena import _native


def assert_declares(stub, native):
    declared = {node.name: node for node in stub.body if hasattr(node, "name")}
    public = {name for name in vars(native) if not name.startswith("_")}
    assert declared.keys() - {"__new__"} == public - {"VERSION"}
    for name, node in declared.items():
        if isinstance(node, ast.ClassDef):
            assert_declares(node, getattr(native, name))
        elif not node.decorator_list:
            function = native if name == "__new__" else getattr(native, name)
            arguments = [argument.arg for argument in node.args.args if argument.arg != "cls"]
            assert arguments == list(inspect.signature(function).parameters)


def test_the_stub_matches_the_native_module():
    stub = Path(_native.__file__).with_name("_native.pyi")
    assert_declares(ast.parse(stub.read_text()), _native)
