from contextlib import aclosing

import pytest

from safepro.config.model import ModelSpec
from safepro.models.chat import ChatModel
from safepro.models.connection import Connection
from safepro.models.requests import Composer
from tests.support.providers import Waits, in_turn, question, run_with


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


@pytest.fixture
def post(model_server):
    """Sends one request for each of the server's answers, with no retry, and returns how they were read."""

    async def each(*answers, **entry):
        model_server.script = in_turn(*answers)
        spec = ModelSpec(**model_server.model("served") | entry)
        body = Composer(spec).compose(question()).body
        async with aclosing(Connection("m", spec)) as connection:
            return [await connection.post(body) for _ in answers]

    return each
