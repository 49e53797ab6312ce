"""Whatever comes in a page's place: telling it from the page, and noticing a site that gives nothing else."""
