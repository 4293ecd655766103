"""What several commands need. No command imports another."""
