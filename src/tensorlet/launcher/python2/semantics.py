"""Redirects the operations whose meaning changed to the helpers that `namespace` provides."""

import ast

from tensorlet.launcher.python2.methods import CHANGED_METHODS
from tensorlet.launcher.python2.syntax import TUPLE_PARAMETER


def redirect(tree: ast.Module, features: set[str]) -> ast.Module:
    tree = _Redirect().visit(tree)
    if "division" not in features:
        tree = _ClassicDivision().visit(tree)
    return ast.fix_missing_locations(tree)


def _load(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def _call(helper: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(_load(helper), list(arguments), [])


class _ClassicDivision(ast.NodeTransformer):
    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node.op, ast.Div):
            return node
        return ast.copy_location(_call("__divide__", node.left, node.right), node)

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node.op, ast.Div):
            return node
        if isinstance(node.target, ast.Name):
            quotient = _call("__divide_in_place__", _load(node.target.id), node.value)
            return ast.copy_location(ast.Assign([node.target], quotient), node)
        node.target.value = _call("__dividends__", node.target.value)
        return node


class _Redirect(ast.NodeTransformer):
    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.func, ast.Attribute) and node.func.attr in CHANGED_METHODS:
            method = _call("__method__", node.func.value, ast.Constant(node.func.attr))
            node.func = ast.copy_location(method, node.func)
        return node

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        self.generic_visit(node)
        for statement in node.body:
            match statement:
                case ast.Assign([ast.Name("__metaclass__")], metaclass):
                    node.keywords = [ast.keyword("metaclass", metaclass)]
        node.decorator_list.append(_load("__adapt_class__"))
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        self.generic_visit(node)
        after_docstring = 0 if ast.get_docstring(node) is None else 1
        for parameter in node.args.args:
            if parameter.arg.startswith(TUPLE_PARAMETER) and parameter.annotation:
                pattern, parameter.annotation = parameter.annotation, None
                for part in ast.walk(pattern):
                    if isinstance(part, ast.Name | ast.Tuple):
                        part.ctx = ast.Store()
                node.body.insert(after_docstring, ast.Assign([pattern], _load(parameter.arg)))
        return node

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST:
        if node.module == "__future__" and "absolute_import" in [each.name for each in node.names]:
            # A mark for `imports`, under a name that `import *` does not spread to other modules.
            node.names.append(ast.alias("absolute_import", "__absolute_import__"))
        return node
