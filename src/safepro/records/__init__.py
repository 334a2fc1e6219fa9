"""The typed, versioned records that pass between stages."""
