"""tggan beside the MOSTLY AI engine."""
