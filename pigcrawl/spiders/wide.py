"""The policy that `topic` and `sweep` share, because both visit many sites."""

from pigcrawl.crawl.failures import OF_THE_HOST
from pigcrawl.crawl.policy import Policy
from pigcrawl.extract import urls
from pigcrawl.extract.references import Role
from pigcrawl.items import Wall
from pigcrawl.params import WideArguments
from pigcrawl.store.catalog.crawls.addresses import Address


class WidePolicy(Policy):
    """The policy for many sites. Some of them are always dead or slow, and none may hold up the job."""

    arguments: WideArguments
    # Most hosts are between two requests at any time, so many more connections are idle.
    concurrent_requests, idle_connections = 256, 8
    shares_servers = gives_up_hosts = True
    response_limit = 4
    retry_delays = (1,)
    longest_wait, most_failures = 120, 5
    reads_feeds = learns_sites = advises_on_sites = False
    # A study leaves out pages on purpose, so what an older run had is not missed.
    rechecks_older_runs = False

    def host_key(self, url: str) -> str:
        """A site that fails must not count against those on other ports. Their server's limits join them."""
        return urls.site(url)

    def server_limits(self, delay: float, connections: int) -> tuple[float, int]:
        given = self.arguments
        delay = delay / 10 if given.server_delay is None else given.server_delay
        return delay, given.server_connections or max(8, connections)

    def blames_host(self, url: str, reason: str | None) -> bool:
        return reason in OF_THE_HOST or reason == Wall.CHALLENGE

    def reason_to_skip(self, address: Address, role: Role) -> str | None:
        if role == Role.FRAME and urls.site(address.url) != urls.site(address.referrer or address.url):
            return "out_of_scope"
        return super().reason_to_skip(address, role)
