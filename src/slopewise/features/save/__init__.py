"""Models as files of JSON, which hold what a model means and none of its rows."""
