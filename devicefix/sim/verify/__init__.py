"""`devicefix verify`: runs a command in copies of a project, before and after a patch."""
