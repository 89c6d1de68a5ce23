"""Let go of a mapped weights file's pages once they are packed, or the process would hold the model twice."""

import ctypes
import mmap
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from torch import Tensor

_MAPS = Path("/proc/self/smaps")
# A mapping with an inode is of a file, and one with no anonymous memory has not been written to.
_MAPPING = re.compile(rb"^(\w+)-(\w+) \S+ \S+ \S+ (\d+).*\n(?:.*\n)*?Anonymous: +(\d+)", re.MULTILINE)


def page_releaser(tensors: Iterable[Tensor]) -> Callable[[], None]:
    """Nothing may write to the tensors between the calls. A page that is read again comes back from the file."""
    addresses = [each.data_ptr() for each in tensors if each.is_cpu]
    found = _MAPPING.findall(_MAPS.read_bytes()) if _MAPS.exists() else []
    clean = (range(int(start, 16), int(end, 16)) for start, end, inode, own in found if int(inode) and not int(own))
    ranges = [each for each in clean if any(address in each for address in addresses)]

    def release() -> None:
        for each in ranges:
            ctypes.CDLL(None).madvise(ctypes.c_void_p(each.start), ctypes.c_size_t(len(each)), mmap.MADV_DONTNEED)

    return release
