"""The conversations of the agent, as they are saved, found, rewound and counted."""
