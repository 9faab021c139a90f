import time
from contextlib import contextmanager


@contextmanager
def timed(interface, feature):
    started = time.perf_counter()
    yield
    print(f"  {interface:8}{feature:52}{time.perf_counter() - started:9.3f} s", flush=True)
