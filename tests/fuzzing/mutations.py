"""Mutators of valid inputs. All take a `random.Random`, so that a seed identifies a case."""

import re

import numpy as np

SPECIAL_TOKENS = (
    *(
        "0",
        "-1",
        "1e-320",
        "1e19",
        "1e999",
        "0e99999999999999999999",
        "1e-99999999999999999999",
        "9" * 30,
        "nan",
        "inf",
    ),
    *(
        "null",
        "~",
        "<<",
        "<<: ",
        "&a ",
        "*a",
        "? ",
        "- ",
        "|",
        ">",
        "---",
        "...",
        "!!set ",
        "%YAML 9.9",
        "[]",
        "{}",
        "[[1]]",
    ),
    *("{", "}", "[", "]", ",", ";", ":", "'", '"', "#", "%", "\\", '"\\ud800"', '"\\0"', ".", "..", "/", "*", "="),
    *(" ", "\t", "\n", "\r", "\0", "\x85", "\u2028", "\xa0", "\ufeff", "−", "²", "٣", "İ", "港"),
)
_TOKEN = re.compile(r"[\w.+-]+|\s+|.", re.DOTALL)


def mutate_text(rng, text, max_length):
    """Drop, swap or replace a few tokens, or repeat them up to `max_length` characters."""
    tokens = _TOKEN.findall(text)
    word_indices = [index for index, token in enumerate(tokens) if token[-1].isalnum()]
    for _ in range(rng.choice((1, 1, 1, 2, 5))):
        offset = rng.choice(word_indices) if rng.random() < 0.6 else rng.randrange(len(tokens))
        other = rng.choice(
            (
                rng.choice(SPECIAL_TOKENS),
                tokens[rng.choice(word_indices)],
                tokens[offset] + rng.choice(SPECIAL_TOKENS),
                "",
            )
        )
        if rng.random() < (0.6 if max_length > 10**6 else 0.1):
            run = rng.choice(("".join(tokens[offset : offset + rng.randint(1, 6)]), other + "\n", other)) or " "
            other = run * rng.randrange(1 + max_length // len(run)) + rng.choice(SPECIAL_TOKENS)
        tokens[offset] = other
    return "".join(tokens)[:max_length]


def mutate_tree(rng, tree):
    """One value of nested lists and mappings is replaced, mostly by another part of the same tree."""
    locations = list(_list_locations(tree))
    container, key = rng.choice(locations)
    source, source_key = rng.choice(locations)
    container[key] = rng.choice(
        (_copy_tree(source[source_key]), rng.choice(SPECIAL_TOKENS), None, [], {}, [_copy_tree(container[key])] * 3)
    )
    return tree


def _list_locations(node):
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from _list_locations(node[key])


def _copy_tree(node):
    if isinstance(node, dict):
        return {key: _copy_tree(value) for key, value in node.items()}
    return [_copy_tree(item) for item in node] if isinstance(node, list) else node


def mutate_bytes(rng, content):
    content = bytearray(content)
    for _ in range(rng.choice((1, 1, 3))):
        offset = rng.randrange(min(len(content), rng.choice((40, 400, len(content)))))
        content[offset : offset + rng.choice((0, 1, 1, 1, 4))] = rng.choice(
            (rng.randbytes(1), b"\xff" * 4, b"\0", b"\x7f")
        )
    return bytes(content[: rng.randrange(len(content))] if rng.random() < 0.05 else content)


def mutate_array(rng, value):
    """Return a well-formed array with another dtype, shape or magnitude."""
    array = np.array(rng.choice((0, 1.5)) if isinstance(value, str) else value)
    extreme = rng.choice((0, -1, 1e-30, 3, 255, 1e6, -1e6, 1e9, 2e18, 3e38, 1e300, np.inf, np.nan))
    with np.errstate(all="ignore"):
        match rng.randrange(8):
            case 0:
                return array.astype(rng.choice(("u1", "u2", "i4", "f4", "f8")))
            case 1:
                return rng.choice((array.ravel(), array.T, np.atleast_1d(array)[:0], np.atleast_1d(array)[..., :-1]))
            case 2:
                return rng.choice((rng.choice(SPECIAL_TOKENS), np.stack([array, array])[(0,) * (array.ndim == 4)]))
            case 3 | 4:
                return (array * float(extreme)).astype(array.dtype)
            case _:
                if array.size:
                    array.flat[rng.randrange(array.size)] = np.float64(extreme).astype(array.dtype)
                return array
