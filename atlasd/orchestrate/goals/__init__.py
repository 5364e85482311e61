"""Goals: turns of one session, until a claim of the agent's stands up to a check and a judge."""
