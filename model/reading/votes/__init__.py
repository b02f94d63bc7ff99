"""Choose a private model's layout by noisy votes, from what each row says by itself."""
