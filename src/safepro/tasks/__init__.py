"""The stage that turns a task source into tasks.parquet."""
