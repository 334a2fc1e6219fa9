"""The failure of a web tool that is a result, as opposed to one that stops the run."""


class WebProblem(Exception):
    """The agent's or a site's fault. Its message is what the agent observes, and is cached like a page."""
