"""The data and the chat, offered to other programs."""
