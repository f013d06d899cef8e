"""How the process keeps its memory. That is for a command to decide, and never for the library."""

import atexit
import ctypes
import gc
import platform

# For mallopt: M_TRIM_THRESHOLD, M_MMAP_MAX and M_ARENA_MAX. One heap, which keeps up to 256 MB that is free.
_ONE_HEAP = {-1: 256 << 20, -4: 0, -8: 1}


def trade_memory_for_speed() -> None:
    gc.set_threshold(50_000)  # imports make many lasting objects, which would be searched again and again
    atexit.register(gc.freeze)  # and once more at the end
    if platform.libc_ver()[0] == "glibc":  # it gives each large tensor back to the system, which then clears it anew
        for parameter, value in _ONE_HEAP.items():
            ctypes.CDLL(None).mallopt(parameter, value)
