"""The public name of the limits that `safepro.sandbox.open_sandbox` takes."""

from safepro.config.limits import SandboxLimits

__all__ = ["SandboxLimits"]
