"""Works out the new contents of a project's files. Nothing is written."""
