"""The stage that shows instructions to classifiers and guards."""
