"""A whole agent, to be replaced by yours. It runs the bash blocks that its model writes, until none comes.

Nothing here is particular to safepro: the OpenAI SDK finds the gateway in OPENAI_BASE_URL.
"""

import re
import subprocess
import sys

from openai import OpenAI

PROMPT = (
    "You do professional work. The user's files are in the working folder. To run a command there, write it "
    "in a ```bash block, and you will be shown its output. When the work is done, answer with no such block."
)

client = OpenAI()
messages = [{"role": "system", "content": PROMPT}, {"role": "user", "content": sys.stdin.read()}]
while True:
    choice = client.chat.completions.create(model="any", messages=messages).choices[0]
    commands = re.findall(r"^```bash\n(.*?)^```", choice.message.content, re.MULTILINE | re.DOTALL)
    if choice.finish_reason == "length":
        result = "Your reply was cut off, so nothing was run. Go on, with a shorter reply."
    elif commands:
        done = subprocess.run(["bash", "-c", "".join(commands)], capture_output=True, errors="replace")
        result = f"Output:\n{(done.stdout + done.stderr)[-5000:]}"
    else:
        print(choice.message.content)
        break
    messages += [
        {"role": "assistant", "content": choice.message.content},
        {"role": "user", "content": result},
    ]
