"""From a brief to an answer: candidates, the vote, and composing."""
