"""Runs in the OCR environment, which has no safepro: a picture a line in, a JSON list of its lines out."""

import base64
import json
import resource
import sys
import time


def allow(which: int, amount: int) -> None:
    _, ceiling = resource.getrlimit(which)
    resource.setrlimit(
        which, (amount if ceiling == resource.RLIM_INFINITY else min(amount, ceiling), ceiling)
    )


def main() -> None:
    memory_bytes, cpu_seconds = map(int, sys.argv[1:])
    allow(resource.RLIMIT_AS, memory_bytes)
    allow(resource.RLIMIT_CORE, 0)

    import onnxruntime
    from rapidocr import RapidOCR

    onnxruntime.disable_telemetry_events()
    threads = {f"EngineConfig.onnxruntime.{kind}_op_num_threads": 1 for kind in ["intra", "inter"]}
    engine = RapidOCR(params={"Global.log_level": "critical", **threads})
    print("ready", flush=True)
    for picture in sys.stdin:
        allow(resource.RLIMIT_CPU, int(time.process_time()) + 1 + cpu_seconds)
        print(json.dumps(engine(base64.b64decode(picture)).txts or []), flush=True)


if __name__ == "__main__":
    main()
