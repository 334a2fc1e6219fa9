"""A web tool's failure that is shown to the agent and does not stop the run."""


class WebProblem(Exception):
    """The agent or the site is at fault. The agent sees the message, which is cached as a page is."""
