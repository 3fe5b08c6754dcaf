"""Counts the cores that are worth a thread.

llama.cpp's threads wait for each other after every operation, so all run at the pace of the
slowest. An efficiency core, or a second thread on one core, therefore does not count.
"""

import ctypes
import math
import os
import struct
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import psutil

# Arm processors have up to three kinds of core. The middle kind keeps up with the fastest.
FAST_CAPACITY = 0.7
# Of Windows's SYSTEM_CPU_SET_INFORMATION: Size, Group, CoreIndex and EfficiencyClass.
_CPU_SET = struct.Struct("<I8xHxB2xB")


def allowed_cpus() -> list[int]:
    """The logical CPUs that this process may run on. macOS has no affinity."""
    process = psutil.Process()
    every = list(range(os.cpu_count() or 1))
    return process.cpu_affinity() if hasattr(process, "cpu_affinity") else every


def usable_cores() -> int:
    cpus = allowed_cpus()
    if sys.platform == "linux":
        cores = min([linux_cores(Path("/"), cpus), *cgroup_limits(Path("/"))])
    elif sys.platform == "darwin":
        # Level 0 is the fastest. Before macOS 12 there are no levels, and nothing is printed.
        command = ["/usr/sbin/sysctl", "-n", "hw.perflevel0.physicalcpu"]
        cores = int(subprocess.run(command, capture_output=True).stdout or 0)
    elif sys.platform == "win32":
        size, query = ctypes.c_ulong(), ctypes.windll.kernel32.GetSystemCpuSetInformation
        query(None, 0, ctypes.byref(size), None, 0)
        records = ctypes.create_string_buffer(size.value)
        found = query(records, size, ctypes.byref(size), None, 0)
        cores = windows_cores(records.raw) if found else 0
    else:
        cores = 0
    return min(cores or psutil.cpu_count(logical=False) or 1, len(cpus))


def linux_cores(root: Path, cpus: list[int]) -> int:
    """The performance cores among these logical CPUs, or all of them if they are of one kind."""
    devices = root / "sys/devices"
    # Intel lists its performance cores, and Arm rates each core.
    listed = _read_cpu_list(devices / "cpu_core/cpus")
    folders = {cpu: devices / f"system/cpu/cpu{cpu}" for cpu in listed.intersection(cpus) or cpus}
    capacity = {cpu: int(_read(folder / "cpu_capacity") or 1) for cpu, folder in folders.items()}
    fast = (cpu for cpu in folders if capacity[cpu] >= FAST_CAPACITY * max(capacity.values()))
    return len({_read(folders[cpu] / "topology/thread_siblings_list") or cpu for cpu in fast})


def cgroup_limits(root: Path) -> Iterator[int]:
    """The CPU quotas of this process's control group and of those above it, in whole cores."""
    for line in _read(root / "proc/self/cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        if controllers and "cpu" not in controllers.split(","):
            continue
        # A container may see its own group at the top of the mount, whatever the path says.
        for group in (PurePosixPath(path), *PurePosixPath(path).parents):
            folder = root / "sys/fs/cgroup" / ("cpu" if controllers else "") / str(group)[1:]
            names = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
            match " ".join(_read(folder / name) for name in names).split():
                case [quota, period] if quota.isdigit():  # No limit is "max", or -1 in version 1.
                    yield math.ceil(int(quota) / int(period))


def windows_cores(records: bytes) -> int:
    """The cores of the highest efficiency class, which is the fastest."""
    classes, at = {}, 0
    while at < len(records):
        size, group, core, efficiency = _CPU_SET.unpack_from(records, at)
        classes[group, core] = efficiency
        at += size
    return sum(efficiency == max(classes.values()) for efficiency in classes.values())


def _read_cpu_list(path: Path) -> set[int]:
    """Such a list reads `0-3,8`."""
    spans = (span.split("-") for span in _read(path).split(",") if span)
    return {cpu for span in spans for cpu in range(int(span[0]), int(span[-1]) + 1)}


def _read(path: Path) -> str:
    """Which files exist depends on the kernel, the processor and the sandbox."""
    try:
        return path.read_text(encoding="utf-8").strip()
    except OSError:
        return ""
