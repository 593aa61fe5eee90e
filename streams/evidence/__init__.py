"""What the journal can tell: tables of decisions, the account of one, and other policies' worth."""
