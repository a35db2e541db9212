"""A Bowler query. Its variable's name gives the step its name: `rename-get-device`."""

from bowler import Query

rename_get_device = Query().select_function("get_device").rename("pick_device")
