"""Gives the instruction to OpenHands, and fails unless OpenHands says that it has finished."""

import os
import sys

from openhands.sdk import LLM, Conversation
from openhands.tools.preset.default import get_default_agent

api = os.environ["SAFEPRO_API"]
maker = "anthropic" if api == "messages" else "openai"
llm = LLM(
    model=f"{maker}/{os.environ['SAFEPRO_MODEL']}",
    base_url=os.environ[f"{maker.upper()}_BASE_URL"],
    api_key=os.environ[f"{maker.upper()}_API_KEY"],
    api_mode="responses" if api == "responses" else "chat",
)
conversation = Conversation(get_default_agent(llm, cli_mode=True), workspace="/workspace", visualizer=None)
conversation.send_message(sys.stdin.read())
conversation.run()
status = conversation.state.execution_status.value
conversation.close()
sys.exit(0 if status == "finished" else f"OpenHands ended as '{status}'.")
