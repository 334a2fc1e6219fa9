from safepro.config.generation import Generation
from safepro.config.schema import Config


def settings_of(config: Config) -> Generation:
    """Return the config's `generate` section, without which no step of generation runs."""
    assert config.generate is not None
    return config.generate
