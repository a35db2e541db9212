"""What stands around a running function: names, records, and the summaries that files share."""
