"""Gives the instruction to mini-swe-agent, whose own command exits with 0 even if the agent gave up."""

import os
import sys

from minisweagent.agents.default import DefaultAgent
from minisweagent.config import get_config_from_spec
from minisweagent.environments.local import LocalEnvironment
from minisweagent.models import get_model

api, config = os.environ["SAFEPRO_API"], get_config_from_spec("mini.yaml")
model = get_model(
    f"{'anthropic' if api == 'messages' else 'openai'}/{os.environ['SAFEPRO_MODEL']}",
    config["model"] | {"model_class": "litellm_response" if api == "responses" else "litellm"},
)
agent = DefaultAgent(model, LocalEnvironment(**config["environment"]), **config["agent"] | {"cost_limit": 0})
status = agent.run(sys.stdin.read())["exit_status"]
sys.exit(0 if status == "Submitted" else f"mini-swe-agent ended as '{status}'.")
