"""What every route shares: authentication, request bodies, errors and paging."""
