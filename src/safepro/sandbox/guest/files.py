"""Reads and writes files for the host. It runs in the sandbox, so no path or link can lead to a host file."""

import posix as os
import stat

KINDS = {
    stat.S_IFREG: "file",
    stat.S_IFDIR: "folder",
    stat.S_IFLNK: "symbolic link",
    stat.S_IFIFO: "named pipe",
    stat.S_IFSOCK: "socket",
}
MAX_LISTED = 20_000
MAX_PATH_BYTES = 1024


def read(path: bytes, max_bytes: int) -> bytes:
    _require_regular(path)
    with open(path, "rb", opener=_open_without_waiting) as file:
        size = os.fstat(file.fileno()).st_size
        if size > max_bytes:
            raise ValueError(f"it has {size:,} bytes, and at most {max_bytes:,} can be read at once")
        return file.read(size)


def write(path: bytes, content: bytes) -> None:
    if os.access(path, os.F_OK):
        _require_regular(path)
    elif parent := path.rpartition(b"/")[0]:
        from os import makedirs

        try:
            makedirs(parent, exist_ok=True)
        except FileExistsError:
            raise ValueError("a part of the path is not a folder") from None
        except RecursionError:
            raise ValueError("its folders are nested too deeply") from None
    with open(path, "wb", opener=_open_without_waiting) as file:
        file.write(content)


def list_entries(top: bytes) -> list[bytes]:
    """Return the path, kind and size of each non-folder under `top`, breadth first. No link is followed.

    Permissions that the agent removed are restored. A folder is itself listed if some of it is left out.
    """
    fields: list[bytes] = []
    folders = [top]
    seen = 0
    for folder in folders:
        if len(folder) > MAX_PATH_BYTES:
            fields += [folder, b"folder nested too deeply", b"0"]
            continue
        _unlock(folder, stat.S_IRWXU)
        names = sorted(os.listdir(folder))
        listed = names[: max(0, MAX_LISTED - seen)]
        seen += len(listed)
        if len(listed) < len(names):
            fields += [folder, b"folder with %d more entries than can be listed" % (len(names) - len(listed))]
            fields.append(b"0")
        for name in listed:
            path = folder + b"/" + name
            status = os.lstat(path)
            if stat.S_ISDIR(status.st_mode):
                folders.append(path)
                continue
            if stat.S_ISREG(status.st_mode):
                _unlock(path, stat.S_IRUSR)
            fields += [path, _kind(status).encode(), b"%d" % status.st_size]
    return fields


def _unlock(path: bytes, needed: int) -> None:
    mode = os.lstat(path).st_mode
    if mode & needed != needed:
        os.chmod(path, mode | needed)


def _kind(status: os.stat_result) -> str:
    return KINDS.get(stat.S_IFMT(status.st_mode), "device")


def _require_regular(path: bytes) -> None:
    status = os.stat(path)
    if not stat.S_ISREG(status.st_mode):
        raise ValueError(f"it is a {_kind(status)}, not a regular file")
    if status.st_dev == os.stat("/proc").st_dev:  # /proc/self would be the supervisor
        raise ValueError("it is part of /proc, not a regular file")


def _open_without_waiting(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NONBLOCK, 0o666)  # a background job may swap in a named pipe
