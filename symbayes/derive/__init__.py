"""From a hypothesis to its evidence, by named rules."""
