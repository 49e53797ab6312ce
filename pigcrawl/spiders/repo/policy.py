"""How the `repo` mode starts: its seeds are repositories, which are cloned and not requested."""

from pigcrawl.crawl.policy import Policy
from pigcrawl.seeds.seeds import REPOSITORY_FORM, GivenSeeds, read_seeds, repository_seed


class RepoPolicy(Policy):
    """The policy for repositories. The cloner notices deleted files itself, so nothing is checked again."""

    can_start_empty = rechecks_previous_run = rechecks_older_runs = False

    def read_seeds(self) -> GivenSeeds:
        return read_seeds(self.arguments, repository_seed, REPOSITORY_FORM)

    def describe(self) -> str:
        return f"the files of {self.seeds[0].name}" + (f" and {len(self.seeds) - 1:,} more" if self.seeds[1:] else "")
