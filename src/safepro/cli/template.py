"""The process that jobs are forked from. It ends with the Snakemake that started it, and they with it."""

import gc
import json
import os
import runpy
import select
import signal
import socket
import sys
from importlib import import_module

from safepro.cli.lifeline import add_lifeline

_FOR_EVERY_RUN = (
    "snakemake.iocontainers",
    "snakemake.logging",
    "safepro.cli.job",
    "safepro.store.shards",
    "safepro.tasks.prepare",
    "safepro.agent.collect",
    "safepro.judging.stage",
)
# It takes a second, and a rebuild from the cache has no use for it. So it waits for a job that takes long.
_FOR_CALLING_MODELS = "safepro.models.endpoint"
_LONG_JOB_SECONDS = 3


def serve(descriptor: int) -> None:
    """Each request brings a connection, on which a script is named and its exit code is answered."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    _preload(*_FOR_EVERY_RUN)
    import_module("safepro.records.config_loading").load_config({})  # builds validators, reads the catalogue
    template = os.getpid()
    with _fork_for_each_request(descriptor) as connection, connection.makefile("rw") as stream:
        path, folder, variables = json.loads(stream.readline() or os._exit(0))
        if job := os.fork():
            try:
                print(os.waitstatus_to_exitcode(os.waitpid(job, 0)[1]), file=stream, flush=True)
            finally:
                os._exit(0)
    os.chdir(folder)
    os.environ.update(variables)
    add_lifeline(template)
    sys.argv = [path]
    runpy.run_path(path, run_name="__main__")


def _preload(*modules: str) -> None:
    gc.disable()  # modules are no garbage, and a search for it would copy every shared page
    for name in modules:
        import_module(name)
    gc.freeze()
    gc.enable()


def _fork_for_each_request(descriptor: int) -> socket.socket:
    """Returns only in a child."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # so that no child is left a zombie
    with socket.socket(fileno=descriptor) as requests:
        while received := socket.recv_fds(requests, 16, 1)[1]:
            if not os.fork():
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                return socket.socket(fileno=received[0])
            os.close(received[0])
            if not select.select([requests], [], [], _LONG_JOB_SECONDS)[0]:
                _preload(_FOR_CALLING_MODELS)
    os._exit(0)
