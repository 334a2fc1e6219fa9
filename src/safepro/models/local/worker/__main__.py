"""`python -m worker SETTINGS` downloads and loads a model, then answers requests until its parent exits."""

import json
import sys
import traceback
from pathlib import Path

from .channel import Channel, Failure


def serve(
    channel: Channel, kind: str, repo: str, revision: str | None, batch_size: int, weights: str
) -> None:
    # Import these late. They take seconds, and the channel must already be watching the parent.
    from .download import WeightsSource

    source = WeightsSource(repo, revision, Path(weights), channel)
    if kind == "download":
        source.config_files()
        source.weights()
        while True:
            for message in channel.receive(wait=True):
                channel.answer(message["id"], None)
    elif kind == "chat":
        from .chat import ChatServer

        ChatServer(source, channel, batch_size).serve()
    else:
        from .entailment import EntailmentServer

        EntailmentServer(source, channel).serve()


def main() -> None:
    channel = Channel()
    settings = json.loads(sys.argv[1])
    try:
        serve(channel, **settings)
    except Failure as failure:
        channel.abort(failure)
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        cause = f"{type(error).__name__}: {error} ({Path(place.filename).name}, line {place.lineno})"
        channel.abort(Failure(f"The local model {settings['repo']} crashed: {cause}", transient=True))


if __name__ == "__main__":
    main()
