"""How much memory this process may still take: the least that the machine, a container and ulimit allow."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import psutil

_GROUPS = Path("/sys/fs/cgroup")
_MEMBERSHIP = Path("/proc/self/cgroup")


class Allowance(NamedTuple):
    free: int  # In bytes: the cap, less what this process holds. Other processes may give theirs back.
    cap: int
    setter: str  # Such as "this machine".


def allowance() -> Allowance:
    held = psutil.Process().memory_info()
    caps = [(psutil.virtual_memory().total, held.rss, "this machine")]
    if sys.platform == "linux":  # No other system enforces these.
        import resource

        caps += [(cap, held.rss, "this container") for cap in _container_caps()]
        for kind, used in ((resource.RLIMIT_AS, held.vms), (resource.RLIMIT_DATA, held.data)):
            if (cap := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
                caps.append((cap, used, "ulimit"))
    return min(Allowance(max(cap - used, 0), cap, setter) for cap, used, setter in caps)


def _container_caps() -> Iterator[int]:
    """Those of this process's control group and of each above it; see cgroups(7).

    Inside a container the group's own folder is often mounted as the root, which is the last one read.
    """
    for line in _text(_MEMBERSHIP).splitlines():
        _, controllers, name = line.split(":", 2)
        if not controllers:  # Version 2.
            root = _GROUPS
            file = "memory.max"
        elif "memory" in controllers.split(","):
            root = _GROUPS / "memory"
            file = "memory.limit_in_bytes"
        else:
            continue
        group = Path(name.lstrip("/"))
        for folder in (group, *group.parents):
            if (cap := _text(root / folder / file).strip()).isdecimal():
                yield int(cap)


def _text(path: Path) -> str:
    try:
        return path.read_text("utf-8", errors="surrogateescape")
    except OSError:
        return ""
