"""Pure rules for layered memories. Their cues are English words, matched whole."""
