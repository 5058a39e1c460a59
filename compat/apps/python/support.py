import os
from concurrent.futures import ThreadPoolExecutor

WORKERS = 4
ROUNDS = 12
OWN = os.environ["OWN_DATABASE"]


def expect(what, got, wanted):
    if got != wanted:
        raise AssertionError(f"{what}: got {got!r}, wanted {wanted!r}")


def together(worker):
    with ThreadPoolExecutor(WORKERS) as threads:
        list(threads.map(worker, range(WORKERS)))
