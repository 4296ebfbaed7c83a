"""Small programs, each with what Python 2.7.18 prints for it."""

import textwrap

import numpy as np
import pytest

from tensorlet.launcher.python2 import namespace, translation

CASES = {
    "print": (
        r"""
        print 1, 'a',
        print
        print 'line\n', 'tab\t', '', 'x'
        print ('a', 1); print('b'), (2) * 3
        print 0.1 + 0.2, 1e11, 1e12, 2.0, [0.5], b'bytes'
        if 1: print
        """,
        "1 a\nline\ntab\t x\n('a', 1)\nb 6\n0.3 1e+11 1e+12 2.0 [0.5] bytes\n\n",
    ),
    "print writes as it goes": (
        r"""
        import sys
        def loud():
            print 'inner'
        print 'outer', loud()
        print 'a',
        sys.stdout.write('b\n')
        print >>sys.stdout, 'c',
        print >>sys.stdout
        """,
        "outer inner\nNone\nab\nc\n",
    ),
    "redirected output": (
        """
        import sys
        from StringIO import StringIO
        real, sys.stdout = sys.stdout, StringIO()
        print 1,
        print >>real, 2
        print 3
        held, sys.stdout = sys.stdout, real
        print held.getvalue().split()
        """,
        "2\n['1', '3']\n",
    ),
    "future": (
        """
        'Docstring.'
        from __future__ import (division,  # a comment
                                print_function)
        x = 1L
        x /= 2
        print(x, 3 / 2, sep='|')
        """,
        "0.5|1.5\n",
    ),
    "division": (
        """
        print 7 / 2, -7 / 2, 7 / 2.0, 2 * 7 / 4 * 2, True / 2
        class Box(object):
            __size = 9
            def halve(self):
                self.__size /= 2
                return self.__size
            def __div__(self, other): return 'div'
            def __rdiv__(self, other): return 'rdiv'
        keys, values, n, box = [0, 1], [7, 7.0], 7, Box()
        values[keys.pop()] /= 2; values[keys.pop()] /= 2; n /= 2; box /= 2
        print values, n, box, Box().halve(), 1 / Box()
        """,
        "3 -4 3.5 6 0\n[3, 3.5] 3 div 4 rdiv\n",
    ),
    "tokens": (
        r"""
        print 010, 00, 0xFFL, 010.5, 1 <> 2, `1, 2`, ur'\d', 'C:\Users\N', '\\u', len(u'\u00e9')
        print [x for x in 1, 2], 0777L
        exec 'y = 4'
        scope = {}
        exec 'y = 5' in scope
        print y, scope['y']
        """,
        "8 0 255 10.5 True (1, 2) \\d C:\\Users\\N \\u 1\n[1, 2] 511\n4 5\n",
    ),
    "tabs": (
        "if 1:\n\tif 0:\n\t    print 'no'\n        # why\n        print '\t'\n    \tprint 2",
        "\t\n2\n",
    ),
    "exceptions": (
        """
        import sys
        for value in ['a', ('a', 1), None, ValueError('b')]:
            try:
                raise ValueError, value, sys.exc_info()[2]
            except (KeyError, StandardError),error:
                print error.args
        """,
        "('a',)\n('a', 1)\n()\n('b',)\n",
    ),
    "tuple parameters": (
        """
        def f(a, (b, (c, d))=(2, (3, 4))):
            'Doc.'
            return a + b + c + d
        g = lambda(a,
                   b), c: a * b + c
        print f(1), f.__doc__, g((2, 3), 1), map(lambda (k, v): v, [(1, 2)])
        """,
        "10 Doc. 7 [2]\n",
    ),
    "builtins": (
        """
        print range(2) + zip([1], [2]), map(None, [1], [2, 3]), filter(str.isdigit, 'a1')
        print round(2.5), round(-0.5), round(2.675, 2), round(1250, -2), reduce(max, xrange(3))
        print sorted([1, 3, 2], cmp=lambda a, b: cmp(b, a)), long('4'), unicode('a', 'utf-8')
        print isinstance('a', basestring), isinstance(u'a', unicode), unichr(97)
        def shadowing(range): return range
        print shadowing(5)
        """,
        "[0, 1, (1, 2)] [(1, 2), (None, 3)] 1\n3.0 -1.0 2.67 1300.0 2\n"
        "[3, 2, 1] 4 a\nTrue True a\n5\n",
    ),
    "methods": (
        """
        d = {1: 2}
        print d.keys() + d.values(), d.items()[0], d.has_key(1), d.iteritems().next()
        items = ['b', 'C', 'a']
        items.sort(cmp, str.lower, True)
        print items, 'a'.decode('utf-8')
        class Own(dict):
            def has_key(self, key): return 'own'
        print Own().has_key(1)
        """,
        "[1, 2] (1, 2) True (1, 2)\n['C', 'b', 'a'] a\nown\n",
    ),
    "classes": (
        """
        class Meta(type):
            tag = 'meta'
        class Countdown(object):
            __metaclass__ = Meta
            def __init__(self, n): self.n = n
            def __iter__(self): return self
            def __nonzero__(self): return self.n > 0
            def __cmp__(self, other): return cmp(self.n, other.n)
            def next(self):
                if not self: raise StopIteration
                self.n -= 1
                return self.n
        class Same(object):
            def __eq__(self, other): return True
        print Countdown.tag, list(Countdown(2)), Countdown(1) < Countdown(2), len({Same()})
        """,
        "meta [1, 0] True 1\n",
    ),
    "library": (
        """
        import Queue, collections, string, sys, urllib, urllib2, __builtin__
        from itertools import *
        reload(sys); sys.setdefaultencoding('utf-8')
        print list(izip(count(), 'a')), string.letters[:2].lower(), sys.maxint > 0
        print urllib.quote(' '), urllib2.URLError.__name__, Queue.Queue().empty()
        print isinstance([], collections.Iterable), __builtin__.range(1)
        """,
        "[(0, 'a')] ab True\n%20 URLError True\nTrue [0]\n",
    ),
    "files": (
        r"""
        import cPickle, csv
        with open('table', 'wb') as f:
            f.write('a,b\n')
            csv.writer(f).writerow([1, 2])
        with open('table', 'rb') as f:
            print list(csv.reader(f))
        with open('model', 'w') as f:
            cPickle.dump([1], f)
        with file('model') as f:
            print cPickle.load(f), len(cPickle.loads(b'U\x01\xff.'))
        with open('more.py', 'w') as f:
            print >>f, 'print 3 / 2'
        execfile('more.py')
        """,
        "[['a', 'b'], ['1', '2']]\n[1] 1\n1\n",
    ),
    "text_in_binary_and_unbuffered_files": (
        r"""
        import json, os
        with open('lines', 'wb') as f:
            f.writelines(['a\n', 'b\n'])
            json.dump([1], f)
        with open('lines', 'a', 0) as first, os.fdopen(os.dup(first.fileno()), 'a', 0) as second:
            first.write('c')
            second.write('d')
            with open(os.path.join('.', 'lines')) as f:
                print f.read()
        """,
        "a\nb\n[1]cd\n",
    ),
    "a star takes only what a module exports": (
        """
        import sys
        encoder = 'mine'
        from json import *
        from os import *
        print encoder, sys.maxint > 0, dumps(path.basename('a/b'))
        """,
        'mine True "b"\n',
    ),
    "importing a submodule keeps the old module": (
        """
        import json.decoder, os.path
        with open('text', 'wt', 0) as first, os.fdopen(os.dup(first.fileno()), 'w', 0) as second:
            second.write(first.mode)
        with open('text', 'ab') as f:
            json.dump(1, f)
        with open('text') as f:
            print f.read(), 'getcwd' in dir(os)
        """,
        "wt1 True\n",
    ),
}


def execute(source, **names):
    code = translation.compile_source(textwrap.dedent(source).encode(), "old.py")
    exec(code, {"__builtins__": namespace.BUILTINS, "__name__": "old", **names})


@pytest.mark.parametrize("name", CASES)
def test_prints_what_python2_prints(name, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source, printed = CASES[name]
    execute(source)
    assert capsys.readouterr().out == printed


def test_numpy_integers_floor():
    source = """
        a = alias = np.array([7, -7])
        assert (a / 2).tolist() == (a / [2, 2]).tolist() == [3, -4]
        assert (a / 2.0).tolist() == [3.5, -3.5] and 7 / np.int32(2) == 3
        a /= 2
        a[:1] /= 2
        assert alias.tolist() == [1, -4]
        b = alias = np.ones(1)
        b /= 2
        assert alias[0] == 0.5
    """
    execute(source, np=np)


def test_array_over_tensor_is_left_to_the_tensor():
    class Tensor:
        def __rdiv__(self, other):
            return "whole array"

    execute(
        "a = np.ones(2); a /= t; assert a == np.ones(2) / t == 'whole array'", np=np, t=Tensor()
    )


@pytest.mark.parametrize(
    "line",
    ["x: int = 1", "def f(*, a): pass", "a, *b = c", "a @ b", "(a := 1)", "raise a from b"],
)
def test_python3_syntax_is_not_python2(line):
    with pytest.raises(SyntaxError):
        translation.compile_source(f"print 1\n{line}".encode(), "new.py")
