"""The real agents, driven by a scripted model while `followspot serve` finds and follows them."""
