"""The blocking and asyncio clients, and the threads that both send their calls through."""
