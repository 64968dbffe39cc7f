"""Run a suite of questions with known answers through the real chat, and score it."""
