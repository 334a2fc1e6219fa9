"""Runs in the OCR environment, which does not have safepro installed.

Each input line is a picture in base64. Each output line is a JSON list of that picture's lines of text.
"""

import base64
import json
import runpy
import sys
from pathlib import Path


def main() -> None:
    parent, memory_bytes, cpu_seconds = map(int, sys.argv[1:])
    confinement = runpy.run_path(str(Path(__file__).with_name("confinement.py")))
    confinement["exit_with_parent"](parent)
    confinement["cap_memory"](memory_bytes)

    import onnxruntime
    from rapidocr import RapidOCR

    onnxruntime.disable_telemetry_events()
    threads = {f"EngineConfig.onnxruntime.{kind}_op_num_threads": 1 for kind in ["intra", "inter"]}
    engine = RapidOCR(params={"Global.log_level": "critical", **threads})
    print("ready", flush=True)
    for picture in sys.stdin:
        confinement["cap_time"](cpu_seconds)
        print(json.dumps(engine(base64.b64decode(picture)).txts or []), flush=True)


if __name__ == "__main__":
    main()
