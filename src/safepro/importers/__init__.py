"""The stage that turns other agents' runs into episodes."""
