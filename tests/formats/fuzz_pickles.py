"""Read mutated pickles under caps on memory and CPU time: ``python -m ... COUNT [SEED]``.

Anything but a table or an ``InputError`` ends the process with an error.
"""

import pickle
import pickletools
import random
import resource
import signal
import sys
import warnings

import numpy as np
import psutil

from pathforge_core.formats.nested_data import table_from_data
from pathforge_core.formats.pickles import parse_pickle
from pathforge_core.model.problem import InputError

_EXTRA_BYTES = 2**30
_CPU_SECONDS_EACH = 30
_INSERTS = [each.code.encode("latin1") for each in pickletools.opcodes]
_INSERTS += [b"\xff\xff\xff\x7f", b"\xff" * 8, b"\0" * 4, b"h\x01", b"h\x03", b"K\0"]


def originals():
    record = {"slide_id": np.array("s"), "prob": np.float32([[0.2, 0.8]]), "risk": np.float64(1)}
    arrays = {"ids": np.array(["a", "b"], object), "x": np.eye(2, order="F"), "y": (1, {2})}
    return [
        pickle.dumps(data, protocol)
        for data in ({"a": record, "b": dict(record)}, arrays)
        for protocol in range(pickle.HIGHEST_PROTOCOL + 1)
    ]


def mutated(data, rng):
    for _ in range(rng.randint(1, 3)):
        at, other, length = rng.randrange(len(data) + 1), rng.randrange(99), rng.randrange(24)
        insert = rng.choice([rng.randbytes(1), rng.choice(_INSERTS), data[other:][:length], b""])
        data = data[:at] + insert + data[at + rng.choice([0, len(insert), length]) :]
    return data


def main(count, seed=0):
    warnings.simplefilter("ignore")
    cap = psutil.Process().memory_info().vms + _EXTRA_BYTES
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
    rng, files, refused = random.Random(seed), originals(), 0
    for _ in range(count):
        signal.setitimer(signal.ITIMER_PROF, _CPU_SECONDS_EACH)
        try:
            table = table_from_data(*parse_pickle(mutated(rng.choice(files), rng)))
            for position in range(len(table.header)):
                table.texts(position), table.numbers(position)
        except InputError:
            refused += 1
    print(count - refused, refused)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
