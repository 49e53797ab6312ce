"""A subclass of one of pigcrawl's spiders, which adds a link rule, an argument and two item fields."""

from pydantic import Field

from pigcrawl.params import TextArguments
from pigcrawl.spiders.text import TextSpider


class BirdsArguments(TextArguments):
    folder: str = Field("birds", description="Follow only links to pages in this folder.")


class BirdsSpider(TextSpider):
    name = "birds"
    argument_model = BirdsArguments

    def follows(self, url):
        return f"/{self.arguments.folder}/" in url

    def fields(self, response):
        return {"heading": response.css("h1::text").get(), "pictures": len(response.css("img"))}
