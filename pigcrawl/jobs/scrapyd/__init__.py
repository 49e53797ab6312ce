"""Running jobs on scrapyd. The catalog says how each stands, so no process here has to stay alive."""
