"""The parts of `recall`: what its filters let through, and how a hit is shown."""
