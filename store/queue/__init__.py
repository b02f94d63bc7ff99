"""The queues of jobs and of chunks, and the workers that lease them."""
