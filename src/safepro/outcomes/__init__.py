"""Reads how a reply or an episode ended, by rules that live and imported runs share."""
