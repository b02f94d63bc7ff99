"""Turn a generation request into a plan of chunks, and generated samples into rows."""
