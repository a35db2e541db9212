"""How many real single-GPU scripts `migrate` ports."""
