import time


def eventually(check, timeout=30, interval=0.05, what=None):
    """Return the first true value that `check` gives, or fail once `timeout` seconds are up."""
    deadline = time.monotonic() + timeout
    while not (value := check()):
        assert time.monotonic() < deadline, f"no {what or check} after {timeout} s: {value!r}"
        time.sleep(interval)
    return value
