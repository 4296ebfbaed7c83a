"""Edits Python 2 text until Python 3 can parse it.

fissix parses. Its fixers are not used, since they add and drop lines: each edit here changes
tokens where they stand, so every line keeps its number.
"""

import io
import re
from collections.abc import Callable, Collection

from fissix import pygram, pytree
from fissix.pgen2 import driver, parse, token, tokenize
from fissix.pytree import Base, Leaf, Node

TUPLE_PARAMETER = "__tuple_parameter_"

_symbols = pygram.python_symbols


def modernize(text: str, path: str, inherited: Collection[str] = ()) -> tuple[str, set[str]]:
    """Returns the edited text, and the names from `__future__`: its own, and those `inherited`."""
    tree, features = _parse(text + "\n", path, inherited)
    for node in list(tree.post_order()):
        if _is_python3_only(node):
            raise _syntax_error("Python 3 syntax", path, node.get_lineno())
        if node.type in _EDITS:
            _EDITS[node.type](node)
    for leaf in tree.leaves():
        leaf.prefix = leaf.prefix.expandtabs(8)
        if leaf.type == token.STRING:
            _string(leaf, "unicode_literals" in features)
        elif _is_bare_print(leaf) and "print_function" not in features:
            leaf.value = "__print__().newline()"
    return str(tree), features


def _parse(text: str, path: str, inherited: Collection[str]) -> tuple[Node, set[str]]:
    try:
        features = _future_features(text).union(inherited)
        grammar = pygram.python_grammar
        if "print_function" in features:
            grammar = pygram.python_grammar_no_print_statement
        return driver.Driver(grammar, pytree.convert).parse_string(text), features
    except parse.ParseError as error:
        _, (line, _) = error.context
        raise _syntax_error("invalid syntax", path, line) from None
    except tokenize.TokenError as error:
        message, (line, _) = error.args
        raise _syntax_error(message, path, line) from None
    except IndentationError as error:
        raise _syntax_error(error.msg, path, error.lineno) from None


def _syntax_error(message: str, path: str, line: int | None) -> SyntaxError:
    return SyntaxError(message, (path, line, None, None))


def _future_features(text: str) -> set[str]:
    """Works on tokens, because the answer decides which grammar parses the file."""
    features: set[str] = set()
    words: list[str] = []
    # In a notebook's cell, other statements may come first.
    last_line = text.rpartition("__future__")[0].count("\n") + 1
    for kind, value, (line, _), *_ in tokenize.generate_tokens(io.StringIO(text).readline):
        if kind == token.NAME:
            words.append(value)
        elif kind == token.NEWLINE:
            if words[:2] == ["from", "__future__"]:
                features.update(words[3:])
            if line >= last_line:
                break
            words.clear()
    return features


def _is_python3_only(node: Base) -> bool:
    """fissix takes both versions, but a print statement among f-strings is just a mistake."""
    if node.type == token.STRING:
        return re.match("r?f", node.value, re.IGNORECASE) is not None
    if node.type == token.AT:
        return node.parent.type == _symbols.term
    if node.type == token.NAME and node.value == "from":
        return node.parent.type != _symbols.import_from
    if node.type == token.NAME and node.value == "nonlocal":
        return True
    if node.type == token.STAR and node.parent.type == _symbols.typedargslist:
        return node.next_sibling is None or node.next_sibling.type == token.COMMA
    return node.type in _PYTHON3_NODES


_PYTHON3_NODES = {
    _symbols.annassign,
    _symbols.star_expr,
    _symbols.tname,
    token.ASYNC,
    token.ATEQUAL,
    token.COLONEQUAL,
    token.RARROW,
}


def _prepend(node: Node, text: str) -> None:
    prefix, node.prefix = node.prefix, ""
    node.insert_child(0, Leaf(token.OP, text, prefix=prefix))


def _append(node: Node, text: str) -> None:
    node.append_child(Leaf(token.OP, text))


def _commas(node: Node) -> list[Leaf]:
    return [child for child in node.children if child.type == token.COMMA]


def _is_bare_print(leaf: Leaf) -> bool:
    return leaf.value == "print" and leaf.parent.type == _symbols.simple_stmt


def _print(node: Node) -> None:
    """`print >>f, a, b` becomes `__print__(f).item(a).item(b).newline()`."""
    keyword, first, last = node.children[0], node.children[1], node.children[-1]
    for comma in _commas(node):
        comma.value = ").item("
    if first.type == token.RIGHTSHIFT:
        keyword.value, first.value = "__print__(", ""
    else:
        keyword.value = "__print__().item("
    if last.type == token.COMMA:
        last.value = ")"
    else:
        _append(node, ").newline()")


def _exec(node: Node) -> None:
    keyword, code, *scopes = node.children
    if not scopes and code.type == _symbols.atom and code.children[0].value == "(":
        return
    keyword.value = "exec("
    if scopes:
        scopes[0].value = ","
    _append(node, ")")


def _raise(node: Node) -> None:
    if _commas(node):
        node.children[0].value = "raise __exception__("
        _append(node, ")")


def _except(node: Node) -> None:
    for comma in _commas(node):
        comma.value = " as "


def _backquotes(node: Node) -> None:
    if node.children[0].type == token.BACKQUOTE:
        node.children[0].value = "(repr(("
        node.children[-1].value = ")))"


def _parenthesize(node: Node) -> None:
    """For the tuple in `[x for x in 1, 2]`. Outside a list, neither version allows it."""
    owner = node.parent
    while owner.type in (_symbols.comp_for, _symbols.comp_if):
        owner = owner.parent
    if owner.type == _symbols.listmaker:
        _prepend(node, "(")
        _append(node, ")")


def _tuple_parameter_name(pattern: Node) -> str:
    first = next(pattern.leaves())
    return f"{TUPLE_PARAMETER}{first.lineno}_{first.column}__"


def _def_tuple_parameter(node: Node) -> None:
    """Parks the tuple in an annotation, where `semantics` finds it and unpacks into it."""
    if node.parent.type not in (_symbols.tfpdef, _symbols.tfplist):
        _prepend(node, _tuple_parameter_name(node) + ":")


def _lambda(node: Node) -> None:
    """`lambda (a, b): body` becomes `lambda t: [body for (a, b) in [t]][0]`."""
    parameters, colon = node.children[1], node.children[-2]
    candidates = parameters.children if parameters.type == _symbols.varargslist else [parameters]
    loops = ""
    for pattern in [each for each in candidates if each.type == _symbols.vfpdef]:
        name = _tuple_parameter_name(pattern)
        loops += f" for {''.join(leaf.value for leaf in pattern.leaves())} in [{name}]"
        line_breaks = "\\\n" * str(pattern).removeprefix(pattern.prefix).count("\n")
        pattern.replace(Leaf(token.NAME, f" {name}{line_breaks}", prefix=pattern.prefix))
    if loops:
        colon.value = ": ["
        _append(node, loops + "][0]")


def _number(leaf: Leaf) -> None:
    leaf.value = re.sub(r"^0(\d+)$", r"0o\1", leaf.value.rstrip("lL"))


def _not_equal(leaf: Leaf) -> None:
    leaf.value = "!="


def _indent(leaf: Leaf) -> None:
    leaf.value = leaf.value.expandtabs(8)


def _string(leaf: Leaf, unicode_literals: bool) -> None:
    if leaf.value[:2].lower() == "ur":
        leaf.value = leaf.value[1:]
    elif leaf.value[0] in "'\"" and not unicode_literals:
        # \N, \u and \U were no escapes in a plain string, and Windows paths are full of them.
        leaf.value = re.sub(r"\\.", _keep_backslash, leaf.value)


def _keep_backslash(escape: re.Match[str]) -> str:
    return "\\" + escape[0] if escape[0][1] in "NuU" else escape[0]


_EDITS: dict[int, Callable[[Base], None]] = {
    _symbols.atom: _backquotes,
    _symbols.except_clause: _except,
    _symbols.exec_stmt: _exec,
    _symbols.lambdef: _lambda,
    _symbols.old_lambdef: _lambda,
    _symbols.print_stmt: _print,
    _symbols.raise_stmt: _raise,
    _symbols.testlist_safe: _parenthesize,
    _symbols.tfpdef: _def_tuple_parameter,
    token.INDENT: _indent,
    token.NOTEQUAL: _not_equal,
    token.NUMBER: _number,
}
