import pytest

from safepro.models.chat import ChatModel
from tests.support.providers import Waits, run_with


@pytest.fixture
def waits():
    return Waits()


@pytest.fixture
async def open_model(tmp_path, model_server, waits):
    """Makes models on the scripted server, each as a new job of one run would, and closes them."""
    opened = []

    def make(config=None, name="m", **entry):
        run = run_with(tmp_path, {name: model_server.model("served") | entry}, **config or {})
        opened.append(ChatModel(run.context, name, sleep=waits))
        return opened[-1]

    yield make
    for model in opened:
        await model.aclose()
