"""The preflight of live search. It is here because it needs the connection budget of all the programs."""
