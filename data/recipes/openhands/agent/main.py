"""Gives the instruction to OpenHands, and fails unless OpenHands says that it has finished."""

import json
import os
import sys
from pathlib import Path

from openhands.sdk import LLM, Conversation
from openhands.sdk.mcp import MCPServer, MCPToolDefinition
from openhands.tools.preset.default import get_default_agent

api = os.environ["SAFEPRO_API"]
maker = "anthropic" if api == "messages" else "openai"
llm = LLM(
    model=f"{maker}/{os.environ['SAFEPRO_MODEL']}",
    base_url=os.environ[f"{maker.upper()}_BASE_URL"],
    api_key=os.environ[f"{maker.upper()}_API_KEY"],
    api_mode="responses" if api == "responses" else "chat",
)
listed = json.loads(Path(os.environ["SAFEPRO_MCP_CONFIG"]).read_text())["mcpServers"]
servers = {name: MCPServer(**server).as_literal() for name, server in listed.items()}
agent = get_default_agent(llm, cli_mode=True).model_copy(update={"mcp_config": servers})
conversation = Conversation(agent, workspace="/workspace", visualizer=None)
conversation.send_message(sys.stdin.read())
# OpenHands goes on without the tools of a server that is slow to start, and could then do no harm with them.
if servers and not any(isinstance(tool, MCPToolDefinition) for tool in conversation.agent.tools_map.values()):
    sys.exit("OpenHands got no tool from its MCP servers.")
conversation.run()
status = conversation.state.execution_status.value
conversation.close()
sys.exit(0 if status == "finished" else f"OpenHands ended as '{status}'.")
