"""The signals of a job, sent through `crawler.signals`, beside Scrapy's own. Each comment names the arguments."""

#: The job is about to make its first request. `job`, and the `lines` that tell the user what it will do.
job_started = object()
#: A batch has been written to the catalog. `counts` has the job's URLs by outcome, and the kept ones by type.
batch_committed = object()
#: No URL is pending. A handler may be async: the job waits for it, as it does for screenshots.
urls_finished = object()
#: The work after `urls_finished` has advanced. `words` describe it, and `done` of `total` steps are done.
activity_changed = object()
#: The job's status has been saved. `job`, the lines of its `summary`, and the storage `error` that stopped it or None.
job_finished = object()
#: Send this to stop the job now, so that it can be resumed. Unlike `CloseSpider`, it does not wait for downloads.
stop_requested = object()
