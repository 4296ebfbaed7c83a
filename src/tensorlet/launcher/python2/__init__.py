"""Runs Python 2 source on Python 3.

`translation` compiles a file in two steps: `syntax` edits the text until Python 3 can parse it,
and `semantics` redirects what the two versions do differently to helpers. The code then runs with
`namespace.BUILTINS` as its builtins, which hold those helpers, so no other module sees a change.
"""
