"""The system calls with which the supervisor drops its privileges."""

import _ctypes
import errno
import posix as os

from . import NOBODY

CLONE_NEWNS, CLONE_NEWUSER = 0x20000, 0x10000000
MS_NOSUID_NODEV = 0x6
MS_READ_ONLY_AGAIN = 0x1021  # MS_BIND | MS_REMOUNT | MS_RDONLY
PR_SET_DUMPABLE, PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS = 4, 22, 38
SECCOMP_MODE_FILTER = 2
CAPABILITY_VERSION = 0x20080522
LOAD, IF_EQUAL, IF_AT_LEAST, IF_ANY_BIT, RETURN = 0x20, 0x15, 0x35, 0x45, 0x06
ALLOW, FAIL = 0x7FFF0000, 0x50000
# A seccomp filter. Each instruction is (operation, lines to skip if true, lines to skip if false, operand).
NO_USER_NAMESPACES = [
    (LOAD, 0, 0, 4),  # the architecture
    (IF_EQUAL, 0, 9, 0xC000003E),  # x86-64
    (LOAD, 0, 0, 0),  # the call
    (IF_AT_LEAST, 7, 0, 0x40000000),  # the x32 calls
    (IF_EQUAL, 6, 0, 435),  # clone3, whose flags a filter cannot read; the C library falls back on clone
    (IF_EQUAL, 1, 0, 56),  # clone
    (IF_EQUAL, 0, 2, 272),  # unshare
    (LOAD, 0, 0, 16),  # the flags
    (IF_ANY_BIT, 1, 0, CLONE_NEWUSER),
    (RETURN, 0, 0, ALLOW),
    (RETURN, 0, 0, FAIL | errno.ENOSPC),  # as when max_user_namespaces is 0
    (RETURN, 0, 0, FAIL | errno.ENOSYS),
]


class _CFunction(_ctypes.CFuncPtr):
    _flags_ = _ctypes.FUNCFLAG_CDECL | _ctypes.FUNCFLAG_USE_ERRNO


_LIBC = _ctypes.dlopen("libc.so.6")
prctl, _unshare, _mount, _capset = (
    _CFunction(_ctypes.dlsym(_LIBC, name)) for name in ("prctl", "unshare", "mount", "capset")
)


def become(user: int) -> None:
    os.setgroups([])
    os.setresgid(user, user, user)
    os.setresuid(user, user, user)


def mount_in_own_namespace(user: int, folders: dict[str, int]) -> None:
    """Mount the folders in a new user namespace, since Apptainer cannot set their size or the user."""
    import struct

    if os.getuid() == 0:
        become(NOBODY)
        prctl(PR_SET_DUMPABLE, 1, 0, 0, 0)  # or /proc/self stays root's
    outer_user, outer_group = os.getuid(), os.getgid()
    _check(_unshare(CLONE_NEWUSER | CLONE_NEWNS), "make a user namespace")
    set_value("/proc/self/setgroups", "deny")
    set_value("/proc/self/uid_map", f"{user} {outer_user} 1")
    set_value("/proc/self/gid_map", f"{user} {outer_group} 1")
    set_value("/proc/sys/user/max_user_namespaces", "0")
    for folder in ("/", "/dev"):  # Apptainer makes these in memory, and an ordinary user owns them
        flags = os.statvfs(folder).f_flag & (os.ST_NOSUID | os.ST_NODEV | os.ST_NOEXEC)
        _check(_mount(None, folder.encode(), None, flags | MS_READ_ONLY_AGAIN, None), f"seal {folder}")
    for folder, size in folders.items():
        options = b"mode=755,size=%d" % size
        _check(_mount(b"tmpfs", folder.encode(), b"tmpfs", MS_NOSUID_NODEV, options), f"mount {folder}")
    _check(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "give up privileges")
    _check(_capset(struct.pack("Ii", CAPABILITY_VERSION, 0), bytes(24)), "give up capabilities")


def forbid_user_namespaces() -> None:
    """Podman allows user namespaces, in which the agent could mount a folder with no size limit."""
    import ctypes
    import struct

    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in NO_USER_NAMESPACES))
    program = struct.pack("HP", len(NO_USER_NAMESPACES), ctypes.addressof(code))
    result = prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, program, 0, 0)
    if ctypes.get_errno() != errno.EINVAL:  # x86-64 emulators do not support seccomp filters
        _check(result, "filter system calls")


def set_value(path: str, value: str) -> None:
    with open(path, "wb") as file:
        file.write(value.encode())


def _check(result: int, action: str) -> None:
    if result:
        raise SystemExit(f"Could not {action}: {os.strerror(_ctypes.get_errno())}")
