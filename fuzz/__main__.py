"""Fuzz readers with atheris: python -m fuzz TARGET SECONDS

Any text must be read or refused with `InputError`. What is read must run, and must read back the
same once written. Further arguments go to libFuzzer, which saves a failing input as `crash-*`. An
input's first byte chooses among the target's readers.
"""

import argparse
import contextlib
import importlib
import random
import sys
import tempfile
from pathlib import Path

import atheris


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=["pddl", "library", "tables", "records"])
    parser.add_argument("seconds", type=int)
    arguments, rest = parser.parse_known_args()
    with atheris.instrument_imports(include=["ifalcon"]):
        from ifalcon.errors import InputError

        readers = importlib.import_module(f"fuzz.{arguments.target}").READERS

    def split(data):
        return readers[sum(data[:1]) % len(readers)], data[1:].decode(errors="replace")

    def run(data):
        reader, text = split(data)
        with contextlib.suppress(InputError):
            reader.check(text)

    def mutate(data, max_size, seed):
        rng = random.Random(seed)
        if rng.random() < 0.2:
            return atheris.Mutate(data, max_size)
        reader, text = split(data)
        return (data[:1] + rng.choice(reader.syntaxes).mutate(text, rng).encode())[:max_size]

    with tempfile.TemporaryDirectory() as corpus:
        for at, reader in enumerate(readers):
            Path(corpus, str(at)).write_bytes(bytes([at]) + reader.sample.encode())
        options = [f"-max_total_time={arguments.seconds}", "-timeout=20", "-max_len=16384", *rest]
        atheris.Setup([sys.argv[0], corpus, *options], run, custom_mutator=mutate)
        atheris.Fuzz()


main()
