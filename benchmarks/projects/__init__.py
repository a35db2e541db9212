"""How devicefix holds up on real projects, and on input that is built to be costly."""
