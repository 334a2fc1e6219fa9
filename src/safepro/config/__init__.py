"""What a run is asked to do: the schema of a config, and loading one."""
