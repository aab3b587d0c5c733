"""Our own agents."""

from tiltyard.intake.contracts import Contract

CONTRACT = Contract("house", "house agents")
