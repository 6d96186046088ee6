"""Random damage to files: to their bytes, and to what a checksum or a parser would let through."""

import io
import json
import os
import pickle
import re
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from graphgauge.io import container
from graphs import samples

ROUNDS = int(os.environ.get("GRAPHGAUGE_FUZZ_ROUNDS", "100"))


def damaged(contents, generator):
    changed = bytearray(contents)
    for _ in range(generator.choice([1, 1, 2, 5])):
        at, other = generator.randrange(len(changed)), generator.randrange(len(changed))
        changed[at : at + generator.choice([0, 1, 1, 1, 4])] = generator.choice(
            [generator.randbytes(1), changed[other : other + 4], b"\xff", b"9" * 13, b"-", b""]
        )
    return bytes(changed)


def damaged_member(contents, generator):
    """Damage inside an archive, where its checksums would otherwise hide it from the readers."""
    zipped = zipfile.ZipFile(io.BytesIO(contents))
    members = {name: zipped.read(name) for name in zipped.namelist()}
    name = generator.choice(list(members))
    return samples.archive({**members, name: damaged(members[name], generator)})


WORDS = [
    *(b"", b"0", b"-1", b"1.5", b"nan", b"inf", b"1e999", b"x", b'"', b"\n", b",", b"True"),
    *(b"99999", b"%d" % 2**63, b"9" * 400, b"0001-01-01", b"2020-13-45", "\u00b2\u0663".encode()),
]
VALUES = [None, True, -1, 0, 1, 3, 2**63, 1.5, float("nan"), "", "x", [], [[]], [1], {}, {"x": 1}]


def damaged_words(contents, generator):
    """Other words in some cells, and lines that are lost or repeated."""
    words = re.split(rb"([\s,;]+)", contents)
    for _ in range(generator.choice([1, 1, 3])):
        words[generator.randrange(len(words))] = generator.choice([*WORDS, generator.choice(words)])
    lines = b"".join(words).splitlines(keepends=True)
    first, second = (generator.randrange(len(lines) + 1) for _ in range(2))
    return b"".join(generator.choice([lines, lines, lines[:first] + lines[second:]]))


def damaged_array(array, generator):
    changed = array.copy()
    if array.size and array.dtype.kind in "iuf":
        extremes = [np.nan, np.inf] if array.dtype.kind == "f" else [np.iinfo(array.dtype).max, -1]
        value = np.array(generator.choice([0, 1, 100, *extremes])).astype(array.dtype)
        changed.flat[generator.randrange(array.size)] = value
    flat = array.ravel()
    shapes = [flat, flat[:0], flat[:1], array[None], array.T, np.atleast_1d(array)[1:], np.array(1)]
    if generator.random() < 0.2 and array.dtype.kind in "biuf":
        return array.astype(generator.choice([bool, np.int8, np.uint64, np.float32]))
    return generator.choice([changed, generator.choice(shapes)])


def damaged_value(value, generator):
    """One changed or missing part of some nested lists, dictionaries and arrays."""
    if isinstance(value, np.ndarray):
        return damaged_array(value, generator)
    if not isinstance(value, (dict, list, tuple)) or not value or generator.random() < 0.05:
        return generator.choice(VALUES)
    changed = dict(value) if isinstance(value, dict) else list(value)
    key = generator.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if generator.random() < 0.1:
        del changed[key]
    else:
        changed[key] = damaged_value(changed[key], generator)
    return changed


def damaged_table(table, generator):
    """A column with a missing value, or of another type."""
    index = generator.randrange(table.num_columns)
    values = table.column(index).to_pylist()
    values[generator.randrange(len(values))] = generator.choice([None, values[0]])
    fills = [
        None,
        True,
        1.5,
        float("inf"),
        2**62,
        "",
        "x",
        b"x",
        [1],
        {"x": 1},
        np.timedelta64(1, "s"),
    ]
    others = pa.array(generator.choice([values, [generator.choice(fills)] * len(values)]))
    others = generator.choice([others, others, pa.array(values).dictionary_encode()])
    return table.set_column(index, table.column_names[index], others)


def damage(path, generator):
    """Damage a file, most often in a way that suits its format."""
    contents = path.read_bytes()
    if generator.random() < 0.3:
        changed = (damaged_member if contents.startswith(b"PK") else damaged)(contents, generator)
    elif path.suffix == ".rows":
        return damage_container(path, generator)
    elif path.suffix == ".json":
        changed = json.dumps(damaged_value(json.loads(contents), generator)).encode()
    elif path.suffix == ".pt":
        changed = pickle.dumps(damaged_value(pickle.loads(contents), generator))
    elif path.suffix == ".npy":
        changed = samples.written(np.save, damaged_array(np.load(path), generator))
    elif path.suffix == ".npz":
        changed = samples.written(np.savez, **with_damaged_entry(dict(np.load(path)), generator))
    elif path.suffix == ".parquet":
        return pq.write_table(damaged_table(pq.read_table(path), generator), path)
    elif path.suffix == ".molecules":
        changed = damaged(contents, generator)
    else:
        changed = damaged_words(contents, generator)
    path.write_bytes(changed)


def damage_container(path, generator):
    """With right checksums."""
    kind = container.stored_kind(path)
    header, arrays = container.read_arrays(path, kind)
    if generator.random() < 0.3:
        header = with_damaged_entry(header, generator)
    else:
        arrays = with_damaged_entry(arrays, generator)
    container.write_arrays(path, kind, header, arrays)


def with_damaged_entry(mapping, generator):
    key = generator.choice(list(mapping))
    return {**mapping, key: damaged_value(mapping[key], generator)}
